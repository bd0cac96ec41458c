defaults: [file_source, _self_]

name: meds
path: ???
