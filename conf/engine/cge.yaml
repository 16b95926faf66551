name: cge
