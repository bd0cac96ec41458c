title: The Braden total alone
features: ["braden:total"]
edges:
  braden:total: [7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23]
estimator:
  _target_: wardrisk.models.scale.ScaleRegression
