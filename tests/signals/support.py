from affectnet.corpora.records import Post, Thread
from affectnet.signals.catalog import load_signal
from affectnet.signals.config import SignalConfig


def claims(*texts):
    return [Thread(str(id), [Post(str(id), text)]) for id, text in enumerate(texts)]


def load(kind, root=".", path=None, **options):
    return load_signal(kind, SignalConfig(path=path and str(path), **options), str(root))


def load_written(folder, content, kind="word_table", name="words.txt", **options):
    (folder / name).write_text(content, encoding="utf-8")
    return load(kind, path=folder / name, **options)


def nonzero(signal, text):
    """One text's values by column, without the zeros."""
    row = signal.transform(claims(text))[0].tolist()
    return {column: round(value, 4) for column, value in zip(signal.columns, row, strict=True) if value}
