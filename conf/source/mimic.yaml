defaults: [file_source, _self_]

name: mimic
path: ???
