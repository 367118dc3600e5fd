- insert:
    - id: wait-guard
      name: dsh-wait-guard
