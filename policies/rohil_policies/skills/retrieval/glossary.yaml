# Examples of each sense that a word can have in each role. A word that is not here takes the sense of the example
# nearest to it by SBERT. `other` holds what must not be mistaken for the rest.
verb:
  grasp: >-
    pick, grab, grasp, grip, seize, clasp, clutch, pinch, snatch, pluck, collect, retrieve, gather, hold, scoop, snag,
    nab, clench, heft, capture, procure, acquire, obtain, catch, clamp
  take: take, get, lift, raise, fetch, hoist, elevate
  put: >-
    put, place, set, move, bring, carry, lower, drop, lay, rest, sit, stand, transfer, transport, deliver, deposit,
    slip, slide, fit, seat, stick, guide, pop, mount, perch, hang, land, shift, relocate, stack, ease, feed, load, go,
    belong, swing, steer, locate, park, balance, settle, maneuver, manoeuvre, nestle, tuck, pass, send, present, offer,
    plant, ferry, convey, haul, shuttle, introduce, lodge, plonk, prop, nudge, situate, top, cap, plop, work
  align: align, line, position, center, centre, hover, dangle, float, aim, poise, orient, suspend, match, point
  turn: >-
    screw, tighten, fasten, thread, twist, turn, spin, rotate, torque, wind, secure, snug, crank, cinch, wrench, run,
    ratchet, lock, bolt, twirl, swivel, whirl
  push: insert, push, press, drive, sink, plug, shove, slot, plunge, thrust, jam, ram, force, embed, fill, wedge, poke
  join: assemble, join, mate, attach, install, combine, connect, build, unite, couple, fix, affix, construct, marry
  release: release
  approach: reach, find, approach, see, spot
  undo: >-
    unscrew, loosen, loose, remove, extract, pull, withdraw, detach, disassemble, dismantle, separate, undo, unfasten,
    unthread, untighten, unplug, disconnect, uninstall, unseat, unwind, eject, yank, pry, free, slacken, back, dislodge,
    reverse, retract, strip, draw, disengage, dismount, tug
  other: >-
    paint, polish, clean, wash, wipe, count, weigh, measure, inspect, check, examine, look, watch, photograph, scan,
    describe, explain, tell, show, name, sort, label, order, buy, sell, eat, crack, roast, chop, cut, saw, drill, dig,
    grind, sand, file, weld, solder, glue, melt, heat, bend, break, crush, smash, hammer, hit, kick, throw, toss, flip,
    shake, roll, hide, discard, store, pack, wrap, oil, grease, lubricate, replace, swap, change, repair, design, print,
    hand, give, leave, keep, ignore, forget, open, close, pour, stir, fold, play, write, read, call, wait, wave, dance,
    sing, cook, touch, tap, test, steal, lose, cover, widen, sharpen, mark, return, tilt, knock, juggle, calibrate,
    switch, empty, imagine, pretend, identify, choose, compare, wiggle, scratch, spray, dip, bury, destroy, recycle,
    rinse, scrub, rub, soak, dry, dust, burn, freeze, boil, bake, serve, swallow, dye, coat, engrave, sketch, film,
    study, observe, verify, snap, squash, flatten, slice, trim, carve, forge, cast, hurl, scatter, spill, dump, ditch,
    ship, borrow, donate, abandon, protect, delete, erase, flick, click, resist, delay, postpone, simulate, practise
part:
  nut: nut, locknut, wingnut, hexnut, fastener, hex
  peg: peg, pin, dowel, rod, cylinder, shaft, post
  either: part, piece, one, component, workpiece, object, item, thing, other, second, first, next
  other: >-
    bolt, screw, washer, nail, rivet, gear, spring, bearing, ring, clip, key, plug, cable, wire, hole, socket, block,
    cube, ball, box, cup, bottle, lid, cap, knob, pen, pencil, needle, stick, pipe, tube, wrench, screwdriver, hammer,
    drill, tool, peanut, walnut, almond, coconut, doughnut, apple, egg, pig, leg, net, coin, card, battery, bulb, hook,
    wheel, valve, table, stud, thread, bracket, bushing, spacer, pole, piston, pan, pad, bin, mug, magnet
place:
  bolt: bolt, stud, thread, screw, rod, shaft, post, shank, spindle, threading
  hole: hole, socket, bore, slot, opening, recess, cavity, aperture, receptacle, sleeve, bushing, port, pocket, orifice
  support: >-
    table, bench, workbench, tabletop, desk, tray, surface, worktop, workspace, bin, holder, mat, floor, ground, stand,
    rack, feeder, counter, box, plate, fixture, block, board, base, spot, area, pile, container, station, worktable
  hand: gripper, hand, finger, arm, jaw, grip, claw, fingertip, effector, grasp, air
  other: >-
    nut, peg, pin, shelf, drawer, wall, door, lock, bag, bowl, cup, jar, trash, oven, water, mouth, wheel, pipe, gear,
    washer, nail, hook, hammer, screwdriver, drill, keyhole, outlet, store, kitchen, person, car, belt, boat, pole
modifier:
  colour: red, green, blue, yellow, black, white, grey, gray, orange, purple, brown, pink, silver, golden
  quality: >-
    round, square, hex, hexagonal, cylindrical, circular, rectangular, triangular, oval, flat, small, little, tiny, big,
    large, long, short, thin, thick, narrow, wide, heavy, light, metal, metallic, steel, brass, aluminium, plastic,
    wooden, nylon, stainless, shiny, smooth, threaded, matching, corresponding, mating, loose, spare, new, nearest,
    closest, left, right, upright, vertical, waiting, empty, open, target, fixed, correct, proper, same, own, wing,
    lock, flange, dowel, locating, alignment, guide, six, sided, shaped, mm, size, work, parts, respective, single,
    oak, chrome, knurled, metric, dirty, tapered, chamfered, remaining, test, last, mounting,
    held, grasped, drilled, receiving, exposed, available, free, standing, starting, end, robot, machine, tight, snug
  other: >-
    pistachio, hazel, almond, peanut,
    cashew, pine, brazil, macadamia, pecan, salted, roasted, mixed, chocolate, clothes, laundry, tent, coat, tuning,
    guitar, bowling, rolling, safety, hair, drawing, bobby, fishing, curtain, gas, power, wall, electrical, usb, light
    bulb, rabbit, black hole, golf, button, door, lightning, wrong, imaginary, grenade, sim, card, coin, blog, lamp, ear
aside:
  manner: >-
    much, few centimetres, few inches, little, bit, few turns, half turn, one motion, single move, one go, care,
    precision, force, gentle pressure, steady push, good grip, twist, speed, possible, depth, height, limit, bottom,
    torque, specification, usual, normal, planned, position, order, way, good, moment, transport, next step, fit, side
  other: >-
    hammer, glue, screwdriver, tape, paint, oil, water, coffee, lunch, friend, trash, shelf, drawer, bag, pocket, oven,
    door, wall, window, store, kitchen, car, washer, half, pieces, reverse, upside, sideways, aside, wrong, less, left,
    tomorrow, tonight, hour, ten minutes, week, dream, story, photo, python, french, sale, fun, dance, song, nut, peg
remark:
  courtesy: >-
    thank you very much, thanks in advance, much appreciated, that would be great, that would be a big help, hello
    there, good morning, sorry to bother you, if you have time, when you are ready, be a dear, i need your help, here is
    your task, quick job for you, be careful, be gentle, nice and easy, that is all, you are done, as soon as possible,
    i have a request, i owe you one, it would mean a lot, at your earliest convenience, step by step, start to finish,
    i hate to ask, would it be too much to ask you to, i would be so happy if you could, it would help if you, can i
    bother you to, i am counting on you to, i am going to need you to, may i request that you, one more thing, listen,
    you know what to do, great work, you are the best, that should do it, my friend, here we go, no pressure, thats all, thats it
  other: >-
    wait a moment, stop, never mind, just kidding, forget it, go home, go away, go to sleep, shut down, turn off, say
    hello, say thank you, wave goodbye, tell me a joke, make me a coffee, bring me a drink, what time is it, how are
    you, do a dance, take a break, take a photo, call me, help me move, clean up, do it later, maybe tomorrow, let me
    know, undo that, do it again, throw it away, give it to me, hold on, stay still, sing a song, on second thought, i say so, i tell you, lunch, a while,
    it is dangerous for you to, it would be a mistake for you to, i forbid you to, it is too early for you to, i want
    you to pretend to, i would hate for you to, please refuse to, please wait to, i saw you, did you, i doubt you could
outcome:
  done: >-
    tight, it is tight, it is snug, it is secure, it is seated, it is fully in, it stops, it bottoms out, it is flush,
    it wont turn any further, it wont go any further, it reaches the bottom, it sits on the bolt, it is all the way
    down, it clicks, you feel resistance, it is lined up, it lines up with the hole, it is above the hole, it is in the
    hole, it is on the bolt, it is in your gripper, it is off the table, you are holding it, it holds, it is in place,
    it cant move, it wont come loose, it seats, it sits, for insertion, to be inserted, to go in, for screwing, to be tightened, it is done
  other: >-
    it breaks, it snaps, it strips, it comes off, it comes out, it is loose, it falls off, it is free, it is out of the
    hole, it is off the bolt, it melts, tomorrow, noon, i say so, i come back, i can paint it, i can see it, it is hot
