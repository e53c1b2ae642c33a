"""English's small words and set phrases, as far as commands use them."""

import re
import unicodedata


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


TWO = _words("both two 2 each every all pair couple")
ANOTHER = _words("another other second next remaining 2nd")
DETERMINERS = _words("the a an this that these those its their your my our some one 1st") | TWO | {"another"}
PRONOUNS = _words("it them em")
PARTICLES = _words("up down in on off out over back away together apart home through around")
PREPOSITIONS = PARTICLES | _words(
    "into onto upon atop above inside within to toward towards at from with along under below beside behind near "
    "against across for of and using between"
)
ADVERBS = _words(
    "please pls plz kindly just now also again straight fully gently carefully slowly quickly firmly securely directly "
    "neatly nicely properly completely precisely exactly squarely steadily smoothly softly lightly safely tightly "
    "snugly vertically really very simply immediately asap clockwise there here thanks thx cheers only well deep right "
    "first finally lastly last next afterwards afterward beforehand later subsequently already too upright nice fast "
    "tight snug flush downward downwards upward upwards successfully accurately cleanly entirely initially level"
)
BEING = _words("is are was were has been its thats theyre theres")
FILLERS = BEING | _words(
    "i id im we you u ya youd youve youre youll me us lets let can could would will should must shall may might need "
    "needs want wants wanted like love be being to ought gotta supposed able hey hi hello ok okay alright so robot "
    "panda franka buddy yo oh ahead try trying mind possibly perhaps maybe help sure ensure time go proceed start begin "
    "finish end continue by with kind enough have having had do done perform execute complete make use thank dear "
    "remember requires require needed required yes step quick"
)
LINKS = _words(", . and then but after before once when")
REFUSALS = _words(
    "not dont never no nor neither without avoid stop refrain cancel abort skip except instead rather cannot cant wont "
    "shouldnt mustnt doesnt didnt isnt arent neednt nothing none halt cease quit forbidden prohibited if unless or "
    "whether how what why where who which did does tomorrow yesterday he she"
)
TAILS = _words("until till til ready")
SMALL_WORDS = DETERMINERS | PRONOUNS | PREPOSITIONS | ADVERBS | FILLERS | LINKS | REFUSALS | TAILS | ANOTHER | {"they"}

_WHILE = "chance|moment|minute|second|sec|time|opportunity"
_HAND = "(?:your|the) (?:gripper|fingers|hand|arm|jaws|claw)"
_REWRITES = {
    # Courtesy, some of which looks like a negation, a condition or a step.
    rf"(?:if|when|whenever|once|as soon as) (?:you|youve) (?:get|have|got|have got|find) (?:an? |the )?(?:\w+ )?(?:{_WHILE})": "",
    r"(?:if|when|whenever|once) (?:you are|youre) (?:ready|free|able|not (?:too )?busy)": "",
    r"if (?:you (?:dont|do not|wouldnt|would not) mind|(?:its|it is|thats|that is|it isnt) (?:not |no )?(?:too much )?(?:trouble|bother|ok|okay|alright|all right|possible)(?: with you)?)": "",
    r"(?:if|when|whenever) (?:possible|convenient)|whenever you (?:can|like)|when you can(?= ,| \.|$)": "",
    r"(?:i would|id|it would|itd|that would|i was|im|i am|i|we would|wed) (?:\w+ ){0,3}?(?:appreciate(?: it)?|grateful|great|helpful|nice|lovely|wonderful|wondering|wonder|hoping|glad|love it|obliged|help)(?: a lot)?(?: if| whether)?": "",
    r"if (?:you (?:could|would|can|please|will)|youd)": "",
    r"(?:dont|do not) forget|why (?:dont you|not)|how about|what about|no (?:rush|hurry)|(?:wont|cant) you": "",
    r"(?:be|being) (?:so |a )?(?:kind|good|dear|willing|possible)(?: as| enough)?(?: for you)?|(?:is it|is there any way|any chance)(?: possible)?": "",
    r"do (?:me|us) a (?:\w+ )?favou?r|(?:give|lend) me a hand|take your time|excuse me|good (?:morning|afternoon|evening)": "",
    r"(?:can|could|may|might) i (?:ask|get|have|trouble) you|do you (?:think|mind)|(?:i am|im) asking you|feel free|see to it": "",
    r"(?:your|the|todays) (?:next |first )?(?:task|job|goal|step)(?: now| today| here)? is|all you (?:need|have) to do is|what i (?:need|want) is": "",
    r"(?:its|it is) time|(?:youre|you are) going to|for (?:me|us)|right (?:now|away)|thank you(?: (?:so|very) much)?|(?:many )?thanks(?: a lot| so much| in advance)?": "",
    # How, rather than what.
    r"(?:one (?:after|by) (?:the other|another|one)|one at a time|in (?:turn|sequence)|(?:from )?(?:start|beginning) to (?:finish|end)|end to end|from scratch)": "",
    r"all the way|the (?:whole|rest of the) way|as far as it (?:will go|goes|can go)|(?:nice|good) and|by hand|with care|as well|a (?:bit|little)(?! [a-z]+ (?:nut|peg))(?= ,| \.|$)|to spec|(?:finger|hand)(?= tight)|real quick": "",
    rf"(?:use|using) {_HAND}(?: to)?|(?:that |which )?(?:you are|youre) (?:holding|carrying|gripping)|in front of you": "",
    r"(?<=\w )(?:(?:that is|thats|which is|that are) )?(?:lying|sitting|resting|standing|located) (?:on|in|at)|(?:that is|thats|which is|that are) (?:already )?(?:on|in)": "at",
    r"(?:in|into) (?:place|position)": "home",
    r"(?:the )?(?:top|tip|end|mouth|entrance|bottom|head|length|threads?|opening|cent(?:er|re)|rim) of(?= (?:the|its|each|a|that|both|their) )": "",
    r"(?<=the )(?:bolts?|holes?) (?=threads?|opening|shaft|shank)": "",
    r"(?<=bolt )(?:tip|end|top)|(?<=bolts )(?:tip|end|top)|(?<=hole )(?:entrance|mouth)|(?<=on )top": "",
    r"(?:next|close) to": "beside",
    r"(?:counter|anti) ?clockwise|to the left(?! \w)|backwards?|the (?:other|opposite|wrong) (?:way|direction)|in reverse": "apart",
    r"one of the (\w+ )?(\w+)s": r"the \1\2",
    r"(?:a |the )?(pair|couple|both|each|all) of": r"\1",
    # Verbs in several words.
    rf"(?:take|get|grab|catch|lay) (?:a )?(?:\w+ )?(?:hold|ahold|grip) (?:of|on)|(?:close|wrap|clamp) {_HAND} (?:on|around|round)|hold on ?to|(?:grab|latch) on ?to": "grasp",
    r"give ((?:\w+ ){1,3}?)(?:a|some) (?:\w+ ){0,2}?(turn|twist|spin|push)s?": r"\2 \1",
    r"let (?:it |them )?go(?: of)?": "release",
    r"(?:go|move|reach) (?:over |out |down )?(?:to|for)(?= the| a)": "approach",
    r"carry out|take care of|handle|work on|run(?= (?:\w+ ){1,7}(?:task|job|assembly|skill|routine|sequence|procedure|operation|insertion)\b)": "perform",
    r"do ((?:the \w+ |the \w+ \w+ |it |them )?)up": r"tighten \1",
    r"(?:(?:do|repeat) (?:the same(?: thing)?|that|this|it(?= again| for| with)|the process)(?: again)?|repeat|likewise|same again|same)(?= for| with| on| ,| \.|$)": "repeat",
    r"two times": "twice",
    r"pickup(?= the| a| it| both| that| them| two| nut| peg)": "pick up",
    r"(in|on) to": r"\1to",
    # Order.
    r"(?:after|once|when) (?:that is|thats|you are|youre|its|it is) (?:done|finished)(?= ,| \.|$)|(?:once|when) (?:done|finished)|(?:after|following) (?:that|which|this)(?! nut| peg)|followed by|after(?= ,| \.|$)": "then",
    r"(?:before|prior to) (?:that|this|doing (?:so|that|this)|you do(?: that| so| this)?|anything else)(?! nut| peg)|first of all|to (?:start|begin)(?: with)?(?= ,)": "first",
    r"(?:start|begin|starting|beginning)(?: off)? (?:by|with)": ", first",
    r"(?:finish|end|finishing|ending)(?: off| up)? (?:by|with)|last of all|at the end": ", finally",
    r"prior to|ahead of": "before",
    r"as soon as|now that|^having|(?<=, )having": "once",
    r"so that|so(?= it| its| they| the)": "until",
    r"(?:step )?[1-9] [.,](?= [a-z])|firstly|secondly|thirdly|(?:second|third) ,|step (?:one|two|three|[1-9])": ",",
}
_PATTERNS = [(re.compile(rf"(?<!\w)(?:{pattern})(?!\w)"), plain) for pattern, plain in _REWRITES.items()]
PHRASE_WORDS = frozenset(word for pattern in _REWRITES for word in re.findall(r"(?<![\\a-z])[a-z]{3,}", pattern))
QUESTION = re.compile(
    r"(^|[,.] )(is|are(?! you able)|was|were|has|(have|do) (you|i|we))\b|\b(can|could|should|shall|must|may) i\b(?! have| get)"
    r"|\b(ill|i will|i can|im going|i am going|i want to|i need to|i have to|let me|i like|i love)\b"
)


def split_words(text: str) -> list[str]:
    """Lower-case words, with "." between sentences and "," for lesser breaks."""
    text = unicodedata.normalize("NFKC", text).lower()
    text = re.sub(r"['\u2018\u2019`\"\u201c\u201d*]|:-?\)", "", text).replace("not before", "after")
    text = re.sub(r"-+>|\u2192", " then ", re.sub(r"[&+]", " and ", text))
    text = re.sub(r"[:()\u2013\u2014]|\s-+\s|--", " , ", re.sub(r"[.!?;\n]+", " . ", text))
    return re.findall(r"\w+|[^\w\s/-]", text)


def plain(words: list[str]) -> str:
    """Without courtesy, and with set phrases in one wording."""
    text = " ".join(words)
    for pattern, replacement in _PATTERNS:
        text, count = pattern.subn(replacement, text)
        if count:
            text = " ".join(text.split())
    return text
