defaults: [file_source, _self_]

name: tables
path: ???
