# RoHIL: does it survive other lights? All policies of a task have one seed, and so the same demonstrations and starts.
stages:
  - name: taught
    vary:
      task: &tasks [usb_insertion, ram_insertion, circuit_breaker, table_wiping]
      # Wiping was tuned on seed 1, so its figures are those of seed 2.
      seed: &seeds [1, 2]
    commands:
      - train --task {task} --seed {seed} --run {run}
      - eval {run} --seed {seed} --episodes 100
      - relight {run}
      - relight {run} --relighter jitter
    report: &figures [success_rate, episodes]
  - name: blind
    vary: {task: *tasks, seed: *seeds}
    commands: ["train --task {task} --seed {seed} --blind --run {run}", "eval {run} --seed {seed}"]
    report: *figures
  - name: baselines
    vary: {task: *tasks, recipe: [ibrl, hg-dagger, act, bc], seed: *seeds}
    commands:
      - train --task {task} --recipe {recipe} --seed {seed} --run {run}
      - &shifted eval {run} --seed {seed} --episodes 100 --lighting test --shift 0.6
    report: *figures
  - name: unhardened
    vary: {task: *tasks, seed: *seeds}
    commands: ["eval {out}/taught/{task}-{seed} --seed {seed} --episodes 100 --lighting test --shift 0.6"]
    report: *figures
  - name: hardened
    vary: {task: *tasks, relit: [embedded, jitter], seed: *seeds}
    commands: ["finetune {out}/taught/{task}-{seed} --relit {relit} --out {run}", *shifted]
    report: *figures
  - name: shifts
    vary: {task: *tasks, light: {source: "", full: --lighting test --shift 1}, seed: *seeds}
    commands: ["eval {out}/hardened/{task}-embedded-{seed} --seed {seed} --episodes 100 {light}"]
    report: *figures
  - name: no_depth
    vary: {seed: [1]}
    commands:
      - relight {out}/taught/usb_insertion-1 --name flat --no-depth
      - finetune {out}/taught/usb_insertion-1 --relit flat --out {run}
      - *shifted
    report: *figures
  - name: two_by_two
    vary:
      change:
        both: ""
        irr: --set feature_anchor=0 --set action_anchor=0
        anchors: --set irr=false
        neither: --set irr=false --set feature_anchor=0 --set action_anchor=0
      seed: [1, 2, 3]
    commands: &ablated
      - finetune {out}/taught/usb_insertion-1 --relit embedded --recipe rohil --updates 1000 {change} --seed {seed} --out {run}
      - eval {run} --seed 1 --episodes 100 --lighting test --shift 0.6
    report: &drift [success_rate, original_drift]
  - name: ablations
    vary:
      change:
        feature-anchor: --set action_anchor=0
        action-anchor: --set feature_anchor=0
        kl: --set action_distance=kl
        relit-anchor: --set anchor_sees=relit
        alpha0: --set retention=0
        alpha25: --set retention=0.25
        alpha50: --set retention=0.5
        alpha100: --set retention=1
      seed: [1]
    commands: *ablated
    report: *drift
