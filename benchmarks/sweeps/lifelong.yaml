# SDW against CLEAR and the other baselines. The settings were tuned on seed 100.
stages:
  - name: main
    vary:
      sequence: &sequences [assembly, minihack-4]
      method: [sdw, clear, sequential]
      seed: [1, 2, 3]
    commands: &lifelong ["lifelong {sequence} --method {method} --seed {seed} --run {run}"]
    report: &figures [P, F, T, scores, steps_per_second]
  - name: half
    vary:
      sequence: {assembly: assembly --steps 35000, minihack-4: minihack-4 --steps 50000}
      method: [sdw]
      seed: [1, 2, 3]
    commands: *lifelong
    report: *figures
  - name: others
    vary:
      sequence: *sequences
      method: [sdw-paper, ewc, online-ewc, pnc, sane, sdw-buffer, sdw-loss]
      seed: [1]
    commands: *lifelong
    report: *figures
  - name: attribution
    vary:
      sequence: *sequences
      method: {sdw-fixed: sdw-fixed, clear-strong: clear --set policy_cloning=1}
      seed: [1]
    commands: *lifelong
    report: *figures
  - name: alone
    vary: {task: [room_trap, key_room, river_narrow, hide_n_seek], seed: [1]}
    commands: ["lifelong minihack-4 --task {task} --method sequential --seed {seed} --run {run}"]
    report: [scores]
  - name: whole
    vary: {sequence: [minihack, atari], method: [sdw, clear], seed: [1]}
    commands: *lifelong
    report: *figures
