# ITS: who writes the best rewards? It needs a model served on this computer's port 8080.
# Then `python benchmarks/rewards.py plot` draws the rounds.
stages:
  - name: writers
    vary:
      skill: {nut_pick: "'Pick up the nut.'", peg_insert: "'Insert the peg into the hole.'"}
      writer:
        embedded: ""
        components: --server http://127.0.0.1:8080/v1 --model local --timeout 1800
        eureka: --server http://127.0.0.1:8080/v1 --model local --timeout 1800 --no-components
    commands: ["reward search {skill} {writer} --candidates 4 --rounds 3 --seed 1 --run {run}"]
