name: age
