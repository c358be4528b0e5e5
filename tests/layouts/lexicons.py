"""Made-up lexicons in each real layout, with the traps of the real files."""

from collections.abc import Sequence
from pathlib import Path

WORDS = ("zorp", "blick", "wug", "fep", "dax", "toma", "gazzer", "kiki", "bouba", "snarp")
ARABIC_WORDS = ("أَزْغَب", "برقش", "طحلب لزج")

EMOLEX = ("anger", "anticipation", "disgust", "fear", "joy", "negative", "positive", "sadness", "surprise", "trust")
EMOTIONS = tuple(name for name in EMOLEX if name not in ("negative", "positive"))
LIWC = (
    *("affect", "posemo", "negemo", "anger", "sad", "anx", "assent", "certain"),
    *("negate", "inhib", "you", "cause", "future", "insight", "cogmech"),
)


def write_lexicons(folder: Path, words: Sequence[str] | None = None) -> None:
    """Fill `folder` (a data root's `lexicons`) with every default folder.

    Word i has category i of each lexicon, both lists going round until each word and category is used. Its
    intensity is 0.5, and its ratings are the lowest of the scale plus (0.1, 0.2, 0.3) times (i % 3 + 1).
    """
    words = list(words or WORDS)

    def write(name: str, lines: list[str], end: str = "\n") -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes("".join(line + end for line in lines).encode())

    def pairs(names: Sequence[str], words: Sequence[str] = words) -> list[tuple[str, str]]:
        return [(words[i % len(words)], names[i % len(names)]) for i in range(max(len(words), len(names)))]

    def flags(word: str, names: Sequence[str], words: Sequence[str] = words) -> list[str]:
        return [str(int((word, name) in pairs(names, words))) for name in names]

    def rated(lowest: float) -> list[tuple[str, str, str, str]]:
        return [(word, *(f"{lowest + k * (i % 3 + 1) / 10:.2f}" for k in (1, 2, 3))) for i, word in enumerate(words)]

    lines = [
        f"{word}\t{name}\t{flag}" for word in words for name, flag in zip(EMOLEX, flags(word, EMOLEX), strict=True)
    ]
    write("nrc_emolex/NRC-Emotion-Lexicon-Wordlevel-v0.92.txt", lines, "\r\n")
    write("nrc_emolex/NRC-emotion-lexicon-wordlevel-alphabetized-v0.92.txt", ["Made up.", "", "....", "", *lines])
    lines = ["\t".join(["word", *flags(word, EMOLEX, ARABIC_WORDS), word]) for word in ARABIC_WORDS]
    untranslated = "\t".join(["zorp", *"1" * 10, "zorp"])
    write(
        "nrc_emolex/Arabic-NRC-EmoLex.txt", ["\t".join(["English Word", *EMOLEX, "Arabic Word"]), *lines, untranslated]
    )

    lines = [f"{word}\t{name}\t0.500" for word, name in pairs(EMOTIONS)]
    write("nrc_intensity/NRC-Emotion-Intensity-Lexicon-v1.txt", ["word\temotion\temotion-intensity-score", *lines])
    lines = [f"{word}\t0.500\t{name}" for word, name in pairs(("anger", "fear", "joy", "sadness"))]
    write("nrc_intensity/NRC-AffectIntensity-Lexicon.txt", ["Made up.", "term\tscore\tAffectDimension", *lines])

    write("nrc_vad/NRC-VAD-Lexicon.txt", ["\t".join(row) for row in rated(0)])
    write("nrc_vad/BipolarScale/NRC-VAD-Lexicon.txt", ["\t".join(row) for row in rated(-1)])

    names = ("Anger", "Disgust", "Joy", "Sad", "Surprise ", "Fear")
    lines = [",".join([word.replace(" ", "_"), *flags(word, names)]) for word in words]
    write("emosenticnet/emosenticnet.csv", [",".join(["Concepts", *names]), *lines], "\r\n")

    lines = [f"{word.replace(chr(39), '*'):30} {' '.join(scores)}" for word, *scores in rated(1)]
    lines += ["unrated\t\t  0.000  0.000  2.0", "end data", "", "list vars=w ee aa"]
    write("dal/DictionaryofAffect", ["\tmean ee is 1.85", "w      ee   aa   ii", "_" * 20, *lines], "\r\n")

    lines = ["Made up.", "", "Word\tWdNum\tValMn\tValSd\tAroMn\tAroSD\tDomMN\tDomSD\tFrequency"]
    for title, lowest in (("All subjects", 1), ("Male Subjects", 3), ("Female Subjects", 5)):
        lines += ["", title, "", *(f"{word}\t7\t{v}\t2\t{a}\t2\t{d}\t2\t." for word, v, a, d in rated(lowest))]
    write("anew/ANEW.TXT", lines, "\r\n")

    lines = [f"{i},{word},{v},2,{a},2,{d},9" for i, (word, v, a, d) in enumerate(rated(1))]
    header = ",Word,V.Mean.Sum,V.SD.Sum,A.Mean.Sum,A.SD.Sum,D.Mean.Sum,V.Mean.M"
    write("warriner/Ratings_Warriner_et_al.csv", [header, *lines])

    lines = ["\t".join([word, *(str(LIWC.index(name) + 1) for w, name in pairs(LIWC) if w == word)]) for word in words]
    write("liwc/made-up.dic", ["%", *(f"{i}\t{name}" for i, name in enumerate(LIWC, 1)), "%", *lines], "\r\n")

    write("word_table/words.csv", ["word,emotion", *(f"{word},{name}" for word, name in pairs(EMOTIONS))])
