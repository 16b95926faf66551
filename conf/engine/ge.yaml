name: ge
