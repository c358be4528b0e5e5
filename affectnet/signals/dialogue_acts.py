"""Model-written substitutes for the eleven LIWC categories that Pamungkas et al. read as dialogue acts.

They share the categories' names and nothing else: LIWC is proprietary, and its own lists are far longer.
"""

from affectnet.signals.lexicon import Rating

_WORDS = {
    "assent": "yes yeah yep yup ok okay agree agreed agrees exactly indeed absolutely correct alright amen",
    "certain": "always never certain* definite* sure surely clearly obvious* confirm* fact facts true truly "
    "proof proven undoubtedly totally must official*",
    "affect": "love* hate* happy glad hope* good great bad awful terrible horribl* horrif* angry afraid fear* "
    "scary scared shock* disgust* worr* thank* wow",
    "negate": "no not never none nobody nothing neither nor nope cannot can't don't doesn't didn't isn't aren't "
    "wasn't weren't won't wouldn't hasn't haven't shouldn't dont didnt isnt cant without",
    "inhib": "stop* block* ban banned prevent* refus* deny denie* avoid* wait* restrict* withh* forbid* retract*",
    "you": "you your yours yourself you're you've you'll you'd u ur y'all",
    "cause": "because cause* why how since therefore hence thus reason* result* effect* depend* due based",
    "future": "will won't shall gonna soon tomorrow i'll we'll you'll he'll she'll they'll it'll",
    "sad": "sad sadly sadness sorry tragic traged* grief griev* mourn* cry crying tears heartbr* rip loss",
    "insight": "think* thought* know* knew believ* realis* realiz* understand* understood wonder wondering seem* "
    "mean means feel feels",
    "cogmech": "if maybe perhaps might could should would but unless whether guess* suppos* possibl* probabl*",
}
_PARTS = {"affect": ("sad",), "cogmech": ("insight", "cause", "certain", "inhib")}


def dialogue_act_ratings() -> list[Rating]:
    """As in LIWC, the two broad categories include the narrow ones below them."""
    return [
        (word, category, 1.0)
        for category in _WORDS
        for part in (category, *_PARTS.get(category, ()))
        for word in _WORDS[part].split()
    ]
