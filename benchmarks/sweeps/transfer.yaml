# ITS: steps to a steady 90 %. A run that never gets there counts with the steps that it had.
stages:
  - name: main
    vary:
      problem: &problems
        nut: nut_pick_place --source nut_pick --source nut_place
        peg: peg_pick_place_insert --source peg_pick --source peg_place --source peg_insert
        unknown-step: peg_pick_place_insert --source peg_pick --source peg_place
        square-peg: peg_pick_place_insert --kit square --source peg_pick --source peg_place --source peg_insert
      method: {itn: --method itn --limit 100000, none: --method none --limit 200000}
      seed: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
    commands: ["skills compare {problem} {method} --seed {seed}"]
    report: &figures [steps, reached, success_rate]
  - name: chaining
    vary: {problem: *problems}
    commands: ["skills compare {problem} --method chaining --seed 1"]
  - name: methods
    vary: {method: [paper, nia, dfs, h-drln, fsat], seed: [1, 2, 3]}
    commands: ["skills compare nut_pick_place --source nut_pick --source nut_place --method {method} --seed {seed}"]
    report: *figures
  - name: others
    vary:
      problem:
        peg-paper: peg_pick_place_insert --source peg_pick --source peg_place --source peg_insert --method paper
        nut-from-place: nut_pick_place --source nut_place
        nut-from-pick: nut_pick_place --source nut_pick
        nut-from-peg: nut_pick_place --source peg_pick --source peg_place
        unknown-step-a2c: peg_pick_place_insert --source peg_pick --source peg_place --algorithm a2c
      seed: [1, 2, 3]
    commands: ["skills compare {problem} --limit 100000 --seed {seed}"]
    report: *figures
