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
# Never shared out: they were added after looking at what tuning commands got wrong.
for_training:
  order:
    - before you go on to B, A
    - before you even B, A
    - before you start to B, A
    - before you try to B, you have to A
    - before you can B, please A
    - ahead of b, A
    - before starting to B, A
    - in order to B, first A
    - A before you start to B
    - A ahead of b
    - B, having first made sure to A
    - A, and only then B
    - A and go on to B
    - A so that you can B
  refused:
    - take P away from F
    - take P back off F
    - lift P off of F
    - get P back out of F
    - pick P out of F
    - pull P away from F
    - pull out P
    - draw P out of F
    - pry P off F
    - withdraw P from F
    - back P off F
    - eject P
    - unfasten P
    - dismantle P and F
    - turn P counterclockwise
    - turn P anticlockwise
    - hand me P
    - leave P where it is
    - leave P alone
    - hold off on a
    - who is a?
  pick: [take P from the tray, pick out P, secure P in your hand, get P into the gripper]
  place:
    - align P to F
    - get P aligned with F
    - get P into position over F
    - hover P over F
    - hold P above F
    - move P so that it lines up with F
    - put P on top
    - line P up
  screw: [cinch P down, run P home, screw P on tight, give P a spin, secure P by turning, wrench P tight]
  insert: [push down on P, lodge P in F, wedge P in F, pop P into F, bottom P out in F]
