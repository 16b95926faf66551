name: gggp
