"""Tiny, randomly initialised encoders, saved as Hugging Face folders."""

import string

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
FAMILIES = {
    "bert": _SIZES,
    "roberta": _SIZES,
    "xlm-roberta": _SIZES,
    "distilbert": {"dim": 32, "n_layers": 2, "n_heads": 2, "hidden_dim": 64},
    "modernbert": _SIZES | {"local_attention": 8, "cls_token_id": 0, "sep_token_id": 2},
    "electra": _SIZES | {"embedding_size": 16},
}


def write_encoder(folder, family="roberta", words=()):
    """Its vocabulary holds `words`, and spells any other Latin word letter by letter."""
    letters = string.ascii_lowercase + string.digits + string.punctuation
    entries = ["<s>", "<pad>", "</s>", "<unk>", *letters, *(f"##{letter}" for letter in letters), *sorted(words)]
    vocabulary = {entry: index for index, entry in enumerate(dict.fromkeys(entries))}
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token="<unk>"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    special = {"cls_token": "<s>", "pad_token": "<pad>", "sep_token": "</s>", "unk_token": "<unk>"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special).save_pretrained(folder)

    ids = {"vocab_size": len(vocabulary), "pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2}
    config = AutoConfig.for_model(family, max_position_embeddings=514, initializer_range=0.1, **ids, **FAMILIES[family])
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)
    return folder
