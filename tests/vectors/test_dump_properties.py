"""Every right dump passes, however it is written. None does once a value is changed, removed or added."""

import random
from itertools import chain, product

import goldvec
import numpy as np
import pytest
from dump_writers import CONTAINERS, LAYOUTS, NOTATIONS, REAL_FORMS, npy, pack
from onnx_files import unsigned_conv

ROUNDS = 4


class Subject:
    """Vectors of one small convolution, and what a device should give for them."""

    def __init__(self, folder, seed):
        rng = np.random.default_rng(seed)
        shape, filters = (5, 3 + seed % 2, 3), 5 + seed
        if seed % 3 == 2:
            model = goldvec.import_model(unsigned_conv(folder / "n.onnx", shape, filters, rng))
        else:
            network = goldvec.Network(shape)
            network.conv(rng.normal(size=(filters, 3, 3, 3)), rng.normal(size=filters), "leaky", padding=1)
            model = goldvec.quantize(network, rng.normal(size=(20, *shape)), arithmetic=["scaled", "shift"][seed % 3])
        inputs = rng.normal(size=(1 + seed % 4, *shape))
        self.vectors = goldvec.generate(model, inputs, folder / f"{seed}.h5", accumulators=True)
        self.layer = model.layers[-1]
        self.outputs = [self.vectors.tensors(case)[self.layer.name] for case in self.vectors.cases]
        self.sums = [self.vectors.accumulators(case)[self.layer.name] for case in self.vectors.cases]

    def tensors(self, part):
        return [tensor.astype(int) for tensor in (self.sums if part == "sums" else self.outputs)]

    def spoiled(self, part, chance):
        """The same, but for one value. The smallest change is the hardest to see."""
        tensors = self.tensors(part)
        tensor = chance.choice(tensors)
        place = chance.randrange(tensor.size)
        tensor.flat[place] ^= chance.choice([1, 1, 1 << chance.randrange(16 if part == "sums" else 7)])
        return tensors

    def reals(self, tensors):
        return [(tensor - self.layer.zero_point) * self.layer.scales for tensor in tensors]

    def passes(self, dump, options):
        try:
            return goldvec.compare(self.vectors, dump, **options).passed
        except goldvec.InputError:
            return False


@pytest.fixture(scope="module")
def subjects(tmp_path_factory):
    return [Subject(tmp_path_factory.mktemp("subject"), seed) for seed in range(6)]


def streams(tensors, layout):
    return [[value or 0 for value in LAYOUTS[layout](tensor).tolist()] for tensor in tensors]


def check(subject, part, words_of, store, options, chance):
    """`words_of` turns tensors into words, and `store` turns those into what is compared."""
    words = words_of(subject.tensors(part))
    report = goldvec.compare(subject.vectors, store(words), **options)
    assert report.passed, report
    assert report.layers[0]["elements"] == sum(tensor.size for tensor in subject.outputs)
    assert not subject.passes(store(words_of(subject.spoiled(part, chance))), options), "a changed value passes"
    for place in (0, chance.randrange(len(words)), len(words) - 1):
        assert not subject.passes(store(words[:place] + words[place + 1 :]), options), f"it passes without word {place}"
    for place in (0, chance.randrange(len(words)), len(words)):
        longer = [*words[:place], chance.choice(words), *words[place:]]
        assert not subject.passes(store(longer), options), f"it passes with a word added at {place}"


def text_file(folder, container, radix, bits):
    path = folder / f"dump.{container.extension or {'hex': 'hex', 'binary': 'mem'}.get(radix, 'txt')}"

    def store(words):
        path.write_bytes(container.write(words, radix, bits).encode())
        return path

    return store


def fitting_pairs():
    for notation, container in product(NOTATIONS, CONTAINERS):
        is_integer_text = notation != "savetxt" or container not in ("coe", "ILA", "C header")
        if NOTATIONS[notation].radix in CONTAINERS[container].radices and is_integer_text:
            yield notation, container


@pytest.mark.parametrize(("notation_name", "container_name"), list(fitting_pairs()))
def test_integers_as_text(subjects, tmp_path, notation_name, container_name):
    chance = random.Random(notation_name + container_name)
    notation, container = NOTATIONS[notation_name], CONTAINERS[container_name]
    for layout, part, form in product(LAYOUTS, ["outputs", "sums"], ["alone", "extended", "packed"]):
        element = 32 if part == "sums" else 8
        widths = {
            "alone": [element],
            "extended": [bits for bits in notation.widths if bits > element],
            "packed": [bits for bits in (16, 32, 64, 128) if element < bits <= notation.packs],
        }[form]
        if not widths:
            continue
        bits = chance.choice(widths)
        options = {"layout": layout}
        if form == "packed":
            options |= {"bus_bits": bits, "byte_order": chance.choice(["little", "big"])}
        cases_share_words = chance.random() < 0.5

        def words_of(tensors, element=element, bits=bits, options=options, cases_share_words=cases_share_words):
            parts = streams(tensors, options["layout"])
            parts = [list(chain(*parts))] if cases_share_words else parts
            if "bus_bits" in options:
                parts = [pack(values, element, bits // element, options["byte_order"]) for values in parts]
            return [notation.spell(word, bits) for words in parts for word in words]

        print(layout, part, form, bits, options, cases_share_words)
        store = text_file(tmp_path, container, notation.radix, bits)
        check(chance.choice(subjects), part, words_of, store, options, chance)


@pytest.mark.parametrize("container_name", [name for name, each in CONTAINERS.items() if "real" in each.radices])
def test_real_values_as_text(subjects, tmp_path, container_name):
    chance = random.Random(container_name)
    for layout, form in product(LAYOUTS, REAL_FORMS):
        subject = chance.choice(subjects)

        def words_of(tensors, subject=subject, layout=layout, form=form):
            return [form.format(float(value)) for values in streams(subject.reals(tensors), layout) for value in values]

        print(layout, form)
        store = text_file(tmp_path, CONTAINERS[container_name], "real", 0)
        check(subject, "outputs", words_of, store, {"layout": layout}, chance)


BINARY_CONTAINERS = {"npy": npy, "bin": np.ndarray.tobytes, "array": None}
TYPES = {"outputs": ["i1", "u1", "i2", "i4", "i8"], "sums": ["i4", "u4", "i8"], "reals": ["f4", "f8"]}


@pytest.mark.parametrize("container", BINARY_CONTAINERS)
@pytest.mark.parametrize("part", TYPES)
def test_arrays(subjects, tmp_path, container, part):
    chance = random.Random(container + part)
    for layout, kind, _ in product(LAYOUTS, TYPES[part], range(ROUNDS)):
        subject = chance.choice(subjects)
        # A raw file's floats are float32.
        dtype = "f4" if (container, part) == ("bin", "reals") else kind

        def words_of(tensors, subject=subject, layout=layout):
            return list(chain(*streams(subject.reals(tensors) if part == "reals" else tensors, layout)))

        def store(words, dtype=dtype):
            array = np.array(words).astype(dtype)
            if container == "array":
                return array
            (tmp_path / f"dump.{container}").write_bytes(BINARY_CONTAINERS[container](array))
            return tmp_path / f"dump.{container}"

        print(layout, dtype)
        check(subject, part, words_of, store, {"layout": layout}, chance)
