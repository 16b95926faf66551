name: rdo
