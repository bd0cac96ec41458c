defaults: [simulator_source, _self_]

admissions: 75000
seed: 0
