# A boulder falls 6 m on to bedrock, breaks, and settles into a pile.
time: {duration: 8, record_every: 0.04}
gravity: [0, 0, -9.81]
materials:
  rock: {density: 2650, restitution: 0.15, friction: 0.8}
nodes:
  - {name: bedrock, position: [0, 0, -1], shape: {box: [60, 60, 2]}, material: rock}
  - name: boulder
    body: dynamic
    position: [0, 0, 7]
    rotation: random
    shape: {ellipsoid: [1.3, 1, 0.9]}
    material: rock
    cells: {count: 900, surface: whole}
    fracture: {model: hierarchy, health: 90}
