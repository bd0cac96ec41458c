defaults: [file_source, _self_]

name: nhds
path: ???
