defaults: [file_source, _self_]

name: omop
path: ???
