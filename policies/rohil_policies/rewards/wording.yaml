# What commands are generated from. All of it is model-written. P is the part, F its fixture, and A and B are clauses.
# Each list marked `split` is shared out: a fifth of it is for testing, a fifth for tuning, and the rest for training.
pairs: # split
  screw: >-
    nut/bolt, wing nut/stud, cap/bottle, screw/bracket, lock nut/threaded rod, lid/jar, bulb/lamp holder,
    spark plug/cylinder head, knob/spindle, oil filter/engine block, nozzle/hot end, antenna/router, lens/camera body,
    cable gland/enclosure, set screw/collar, drain plug/sump, thumbscrew/panel, eye bolt/beam, valve cap/valve stem,
    standoff/chassis, grease nipple/hub, flange nut/axle, coupler/pipe, foot/table leg, ferrule/hose tail, aerator/tap,
    lug nut/wheel, sensor/manifold, retaining ring/lens tube, handle/drawer front, acorn nut/post, jack screw/backshell,
    bezel/torch, chuck/arbor, injector/rail, thermocouple/boss, fitting/regulator, muffler/exhaust port, castor/trolley,
    dome nut/anchor, union/tee, gauge/pump, terminal screw/busbar, end cap/barrel, machine screw/hinge, probe tip/stylus,
    reducer/elbow, spout/canister, finial/curtain pole, pedal/crank arm
  insert: >-
    peg/hole, pin/bore, dowel/plank, usb plug/port, connector/socket, fuse/fuse holder, key/keyway, battery/compartment,
    ram module/slot, bushing/housing, rivet/plate, cartridge/bay, ethernet cable/switch, relay/base, piston/cylinder,
    cotter pin/clevis, sim card/tray, bearing/pillow block, jack/amplifier, header/board, bit/driver, cork/flask,
    magnet/pocket, ribbon cable/clamp, shaft/coupling, spring/guide, test tube/rack, hdmi plug/monitor, wedge/gap,
    tenon/mortise, chip/carrier, insert nut/casting, banana plug/terminal, plunger/syringe, rotor/stator, blade/groove,
    grommet/firewall, stopper/drain, roll pin/lever, drive/caddy, led/diffuser, wire/junction box, collet/sleeve,
    tube/manifold block, power cord/inlet, locating pin/jig, cell/pack, fibre/transceiver, axle pin/fork, brush/motor
  place: >-
    gear/shaft, washer/bolt, spur gear/spindle, gasket/flange, pulley/axle, cover/gearbox, spacer/rod, o ring/piston,
    sprocket/hub, heat sink/processor, pinion/motor shaft, shim/bed, cam/camshaft, bevel gear/arbor, wheel/stub,
    seal/neck, disc/platter, fan/radiator, planet gear/carrier, clip/rail, bracket/frame, lid/tub, belt/drum, cog/post,
    flywheel/crankshaft, sleeve/mandrel, ring/cone, worm wheel/pivot, impeller/stem, reel/feeder, circlip/journal,
    coil/core, pad/caliper, keycap/switch, idler/tensioner, hood/chassis, plate/pillar, roller/trunnion, spool/holder,
    propeller/nacelle, shield/board, thrust washer/kingpin, ratchet/winch, collar/column, dial/encoder, grille/vent,
    sun gear/input shaft, damper/strut, membrane/diffuser, label/carton
# For training alone: any of these may be any part or fixture, so that the verbs decide, and not what a name suggests.
stray_names: >-
  abutment, actuator, adapter, ampoule, anode, anvil, armature, baffle, ballast, bellows, billet, bobbin, bollard,
  bonnet, boom, buckle, buffer, bumper, bung, burner, buzzer, capacitor, capsule, carburettor, carriage, cathode,
  chamber, channel, choke, cleat, clutch, cradle, crystal, cuff, cup, cushion, deflector, detent, diode, dipstick,
  dish, dolly, dome, duct, dynamo, electrode, eyelet, fastener, fender, flap, float, follower, funnel, gimbal, girder,
  governor, grate, hammer, harness, hatch, hook, hopper, horn, inductor, insulator, jaw, joint, keel, knuckle, ladle,
  latch, ledge, liner, link, louvre, mast, mirror, mount, needle, oscillator, paddle, pawl, pedestal, pellet,
  pendulum, pestle, pipette, plinth, prism, puck, quill, ramp, receiver, resistor, retainer, rib, rocker, rudder,
  saddle, scraper, shackle, sheath, shell, shoe, shroud, shutter, sieve, siphon, skid, slider, snubber, solenoid,
  speaker, spigot, spoke, stanchion, staple, stirrup, strainer, strap, swivel, tab, tang, tappet, thimble, thruster,
  toggle, transistor, trigger, turbine, turret, vane, vial, vice, wafer, wand, wick, widget, yoke, zipper, bead,
  brick, candle, coin, crayon, domino, marble, straw, token, tile, vase, whistle
stray_qualifiers: >-
  air, alloy, angle, ball, brake, cross, dust, edge, face, flat, fuel, guard, heater, jet, limit, main, pilot,
  pressure, quick, safety, servo, side, snap, steam, taper, timing, top, water
steps: # split
  pick:
    - pick up P
    - pick P up
    - pick P
    - grab P
    - grab hold of P
    - grasp P
    - grasp and lift P
    - take P
    - take hold of P
    - take P in your gripper
    - take up P
    - lift P
    - lift P up
    - lift up P
    - lift P off the table
    - get P
    - get hold of P
    - get a grip on P
    - go and get P
    - fetch P
    - fetch P from the bin
    - grip P
    - grip and raise P
    - raise P
    - raise P off the bench
    - collect P
    - retrieve P
    - seize P
    - hold P
    - hold P up
    - pinch P
    - pinch P between the fingers
    - close the gripper on P
    - close your fingers around P
    - reach for P
    - reach out and grab P
    - scoop up P
    - pluck P from the tray
    - hoist P
    - clasp P
    - take P out of the box
    - pick P from the feeder
    - grab P off the table
    - collect P from the pallet
    - snatch up P
  place:
    - place P on F
    - place P onto F
    - place P over F
    - place P above F
    - place P on top of F
    - put P on F
    - put P onto F
    - put P over F
    - put P down on F
    - put P on top of F
    - set P on F
    - set P down on F
    - set P onto F
    - move P to F
    - move P over F
    - move P above F
    - move P over to F
    - bring P to F
    - bring P over F
    - carry P to F
    - carry P over to F
    - lower P onto F
    - lay P on F
    - rest P on F
    - position P over F
    - position P on F
    - position P above F
    - align P with F
    - align P over F
    - line P up with F
    - line up P with F
    - center P over F
    - centre P on F
    - slide P onto F
    - slip P over F
    - slip P onto F
    - drop P onto F
    - seat P on F
    - transfer P to F
    - deliver P to F
    - stack P on F
    - hang P on F
    - sit P on F
    - guide P onto F
    - deposit P on F
    - place P
    - put P in position
    - set P in place
    - position P
    - put P on
  screw:
    - screw P down
    - screw down P
    - screw P on
    - screw P in
    - screw P tight
    - screw P onto F
    - screw P into F
    - screw P down F
    - screw P to the bottom of F
    - screw P all the way down
    - screw P home
    - screw on P
    - tighten P
    - tighten P up
    - tighten P on F
    - tighten P against F
    - tighten down P
    - tighten P all the way
    - fasten P
    - fasten P to F
    - fasten P down
    - fasten P onto F
    - thread P onto F
    - thread P into F
    - thread P on
    - thread P down
    - twist P onto F
    - twist P tight
    - twist P down
    - turn P until tight
    - turn P clockwise
    - turn P down F
    - spin P down
    - spin P onto F
    - rotate P until snug
    - rotate P clockwise on F
    - torque P
    - torque P down
    - wind P down
    - wind P onto F
    - snug P up
    - crank P tight
    - run P down the thread
    - do P up
    - give P a full turn
  insert:
    - insert P
    - insert P into F
    - insert P in F
    - insert P fully
    - insert P all the way into F
    - insert P to the bottom of F
    - push P into F
    - push P in
    - push P home
    - push P down into F
    - push P all the way in
    - push in P
    - press P into F
    - press P in
    - press P down into F
    - press P home
    - plug P into F
    - plug P in
    - plug in P
    - slide P into F
    - slide P in
    - slide P inside F
    - slot P into F
    - slot P in
    - fit P into F
    - fit P in F
    - put P into F
    - put P in F
    - put P inside F
    - stick P into F
    - stick P in F
    - drive P into F
    - sink P into F
    - seat P in F
    - feed P into F
    - guide P into F
    - lower P into F
    - ease P into F
    - shove P in
    - shove P into F
    - load P into F
    - place P into F
    - place P inside F
    - slip P into F
    - plunge P into F
  assemble:
    - assemble P and F
    - assemble F and P
    - assemble P with F
    - assemble P onto F
    - assemble P
    - put P and F together
    - put together F and P
    - put F and P together
    - fit P and F together
    - join P and F
    - join P to F
    - join F with P
    - join together P and F
    - mate P with F
    - mate F and P
    - attach P to F
    - attach P
    - install P
    - install P on F
    - install P in F
    - combine P and F
    - combine F with P
    - unite P and F
    - couple P with F
    - do the assembly of P and F
    - complete the assembly of F and P
    - make an assembly of P and F
    - build a unit from P and F
    - assemble a unit out of F and P
    - join up P with F
# A comes before B. Lower case stands for the -ing form.
order: # split
  - A and B
  - A, B
  - A, then B
  - A then B
  - A and then B
  - A, and B
  - A; B
  - A. B
  - A. then B
  - A. next, B
  - A. after that, B
  - A, and after that B
  - A and afterwards B
  - A, and finally B
  - A; now B
  - A. once that is done, B
  - A. when you are done, B
  - A before you B
  - A before b
  - A, followed by b
  - A, and follow that by b
  - A prior to b
  - A first, then B
  - A first and B second
  - A first; B later
  - first A, then B
  - first A and next B
  - first, A. second, B
  - first of all A, and last B
  - start by a, then B
  - start by a and finish by b
  - begin by a; next B
  - begin with a, and end with b
  - to start, A; to finish, B
  - step 1 A, step 2 B
  - after you A, B
  - after a, B
  - after you A, go on to B
  - right after a, B
  - once you A, B
  - as soon as you A, B
  - when you have finished a, B
  - B after you A
  - B after a
  - B, after first a
  - B right after you A
  - B, but only after you A
  - B only after a
  - B once you A
  - B, but only once you A
  - B as soon as you A
  - B when you are done a
  - B once you have finished a
  - B, but first A
  - B, but A first
  - B; first, though, A
  - B. but before that, A
  - B, and before that A
  - B, but beforehand A
  - B, but start by a
  - B, but begin by a
  - B last, and A first
  - B second; A first
  - before you B, A
  - before b, A
  - before you B, first A
  - before b you must A
  - just before you B, A
  - prior to b, A
  - prior to b, make sure to A
# The same again, with another such part. N is its bare name.
again: # split
  - A, then do the same with the other N
  - A and repeat with the second N
  - A. do that again for the next N
  - A; repeat for another N
  - A, and likewise the other N
  - A, and the same for the second N
  - A, then repeat that with the remaining N
  - A and do it again with another N
  - A. same again with the next N
  - A, and then once more for the other N
manner: # split
  - A
  - please A
  - A, please
  - could you A?
  - can you please A?
  - would you A for me?
  - would you mind a?
  - i need you to A
  - i want you to A
  - i'd like you to A
  - now A
  - robot, A
  - hey robot, please A
  - go ahead and A
  - your task is to A
  - the job is to A
  - kindly A
  - A, thanks
  - A. thank you
  - A now
  - A right away
  - ok, A
  - let's A
  - try to A
  - learn to A
  - make sure you A
  - you should A
  - it is time to A
  - if you can, A
  - carefully A
  - slowly A
  - A carefully
  - A with the gripper
  - using the arm, A
  - "task: A"
refused: # split
  - don't A
  - do not A
  - never A
  - please don't A
  - you must not A
  - you should not A
  - there is no need to A
  - do not try to A
  - be careful not to A
  - make sure you never A
  - avoid a
  - stop a
  - refrain from a
  - no a
  - i don't want you to A
  - unscrew P
  - unscrew P from F
  - loosen P
  - loosen P on F
  - remove P from F
  - remove P
  - pull P out of F
  - pull P off F
  - take P off F
  - take P and F apart
  - unplug P
  - unplug P from F
  - detach P from F
  - disassemble P and F
  - separate P from F
  - extract P from F
  - undo P
  - paint P
  - paint F red
  - clean P
  - wipe F
  - inspect P
  - inspect F for cracks
  - count P
  - weigh P
  - measure F
  - look at P
  - throw P away
  - throw P at F
  - polish P
  - where is P?
  - what is P made of?
  - how heavy is P?
  - is P on F?
  - what time is it?
  - what is the weather today?
  - tell me a joke
  - make me a coffee
  - play some music
  - hello there
  - wave your hand
  - go home
  - open the window
  - sing a song
  - write a report
adjectives: >-
  small, large, big, little, steel, brass, plastic, metal, black, red, blue, silver, round, square, long, short, new,
  thin, heavy, left, right, nearest, spare, shiny, m8, m12, m16, 16 mm, hex, aluminium, upper, yellow
whereabouts: on the table, on the bench, in front of you, on the left, to your right, lying there, that you see
# For training alone, written after looking at what tuning commands got wrong. (x|y) is either. Any wording that
# this gives and that is also above is dropped, so the patterns for testing stay unseen, though most of their verbs do not.
for_training:
  order:
    - before you (go on to|even|start to|try to|can|ever) B, (|first |please |you have to |remember to )A
    - (but|and|shortly|right|immediately|well) before you B(,|) A
    - (before|ahead of|prior to|just before|in advance of) b, (|first |do |be sure to |you need to )A
    - (before starting to|in order to|so as to|to be able to) B, first A
    - A (before you start to|before you go on to|so that you can|and go on to|in order to|right before you) B
    - A(,|) (ahead of|just before|right before|and finish by|and continue by|ending with) b
    - B(, but|, and|;|.|. but|, though|, yet) (before that|before this|beforehand|prior to that|earlier)(,|) A
    - B(, but|;|. but|, though|, yet) (first|first of all|at first|to begin with|initially|first, however)(,|) A
    - B(, but|;|. but|, though) (start|begin|start off|open) (by|with) a
    - B(, but|;|.|, and|, though) A (first|beforehand|before that|before you do)
    - B(,|) (having first made sure to|but not until you|just after you|only once you|when you first|after you first) A
    - B(,|) (following|right after|just after|subsequent to|once done|having started by) a
    - (last|second|finally|in the end)(,|) B(;|.|, but|, and) (first|at first|to start)(,|) A
    - A(, and|;|.| and|,) (only then|next|finally|later|last|after this|subsequently|afterwards|lastly|when done)(,|) B
    - (first|firstly|at first|to begin|initially)(,|) A(, and|;|.| and|,) (then|next|second|last|finally|after that) B
    - (shortly after you|just after you|the moment you|only after you|when you|and after you) A, (|then |please )B
    - (following|just after|having finished|once done|after you finish|once you are done) a, B
  again:
    - A(, then|, and| and|;|. now) (do the same|repeat|repeat it|do likewise|do so again) (with|for|on) (the other|the second|another|the next) N
  refused:
    - (take|lift|get|pick|pull|draw|pry|slide|work|ease|twist|back) P (away from|back off|off of|back out of|out of|off|free of) F
    - (pull out|eject|unfasten|slacken|unthread|dislodge|release|uninstall|loosen up|yank out|unseat) P(| from F)
    - (withdraw|disconnect|free|strip|dismount) P from F
    - (dismantle|split|pull apart|take apart|disconnect|separate) P and F
    - (turn|spin|twist|rotate) P (counterclockwise|anticlockwise|loose|to the left)
    - (hand me|rinse|oil|sand|photograph|scan|describe|drill|bend|break|buy|sell|heat|wash|check|discard|label|cut) (P|F)
    - leave P (where it is|alone)
    - (hold off on|who is|quit|skip|forget about|abstain from|no more|keep from|cancel) a
    - (you must never|you may not|you shouldn't|you cannot|better not|do not ever|try not to|no need to|let's not|please do not) A
    - (where|what|how big|how long|whose|which colour) (is|was) (P|F)?
    - (was|is|isn't) P (in|near|on top of|under|already on) F?
    - (dim the lights|good morning|thank you|order a pizza|tell me a story|turn around|sweep the floor|who are you?|set a timer)
  pick:
    - (take|pick|lift|seize|fetch|pluck|grab|snag|raise|get|grasp|snatch) P (from|off|out of|up from) the (tray|table|bench|box|pile|mat)
    - (take|seize|fetch|pluck|lift|pick|grip|catch|clutch) P (firmly|gently|into your hand|with your fingers|by its sides)
    - (go|reach down and|just|come and|go and) (take|seize|fetch|pick|grab|lift|pick up) P
    - (take|seize|catch|lay|grab|get) (a firm hold of|a hold of|a good grip of|hold of) P
    - (take|seize|fetch|pluck|grab|hoist|raise|scoop|snatch|hold|lift) P (up|up high|into the air|upward)
    - (pick out|pluck|snag|clutch|acquire|obtain|gather|gather up|elevate|clamp|nab|catch|seize|take|fetch) P
    - (secure|get|hold|catch|clamp|grip) P (in your hand|in the gripper|between your fingers|with the jaws)
    - (close|shut|tighten|wrap) (the jaws|your hand|the fingers|your grip) (on|around) P
  place:
    - (align|center|match|square|line) P (to|up with|above|exactly with|right over|with the top of) F
    - get P (aligned with|into position over|lined up with|on top of|onto) F
    - (hover|hold|position|locate|park|perch|rest|sit|set|lay|stand|balance|mount) P (over|above|atop|upon|on top of|right on|on) F
    - (move|take|carry|bring|transport|shift|transfer|guide|steer|convey) P (to|over to|onto|across to|up to|to the top of) F
    - (slide|slip|pop|stick|drop|lower|ease|fit|plop) P (on|over|onto|down on|down over) F
    - move P so that it (lines up with|sits on|is over) F
    - (put|set|get|move|bring|place) P (on top|into position|in place|in its place|where it belongs)
    - (line P up|align P|center P)
  screw:
    - (cinch|run|wrench|screw|twist|spin|wind|turn|thread|crank|torque|fasten|tighten) P (down|home|tight|on tight|right down|fully|until it stops)
    - (screw|twist|spin|wind|thread|tighten|fasten|torque) P (on|onto|down on|to|down|to the end of|along) F
    - give P (a spin|a twist|a few turns|a good tightening)
    - (secure|fix|lock) P by (turning|twisting|screwing)
    - (screw|screw in|tighten up|torque down|spin on|thread|thread on|fasten down|do up) P
  insert:
    - (lodge|wedge|pop|slot|sink|ease|slide|press|push|jam|thrust|tuck|seat|drop|work|insert) P (in|into|inside|down into|deep into) F
    - (push|press|slide|drive|ease|slot|sink|ram|force|shove) P (in|home|right in|all the way in|fully in|in until it stops|inside)
    - (push down on|press in|slot in|slide in|press down on|sink) P
    - bottom P out in F
  assemble:
    - (assemble|combine|connect|join|mate|unite|couple) (P with F|F with P|P and F|F and P|P to F)
    - (attach|install|affix|assemble) P (to|on|onto|at) F
    - (do|perform|make|finish|run|carry out) (the|an) assembly of (P and F|F and P)
    - (put together|fit together|bring together|piece together) (P and F|F and P)
