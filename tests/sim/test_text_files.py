"""Text files and folders, as people really save them."""

import os
import shutil
import subprocess

import h5py
import pytest
from harness import FORMAT_1, SHAPES, ask, refusal, run

PICTURE = SHAPES / "samples/shapes00.jpg"
LABELS = PICTURE.with_suffix(".txt").read_text()
CFG = "[net]\nwidth=4\nheight=4\nchannels=3\n[convolutional]\nfilters=4\nactivation=leaky\n[avgpool]\n[softmax]\n"
NAMES = ["cat", "tench, Tinca tinca", '5" nail', "собака"]

SAVINGS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "tabs": lambda text: "\t" + text.replace("\n", "\t\n\t"),
    "trailing commas": lambda text: text.replace("\n", ",\n"),
    "comments": lambda text: "# mine\n" + text.replace("\n", " # checked\n#\tnext\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n").rstrip(),
}


def classifier(folder, save=str, **options):
    (folder / "n.cfg").write_bytes(save(CFG).encode())
    (folder / "n.names").write_bytes(save("\n".join(NAMES) + "\n").encode())
    run("quantize", folder / "n.cfg", "--random-weights", 1, "-o", folder / "m.h5", **options)
    return folder / "m.h5"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return classifier(tmp_path_factory.mktemp("classifier"))


def class_names(path):
    with h5py.File(path) as file:
        return file["model"].attrs["class_names"].decode().split("\n")


@pytest.mark.parametrize("saving", SAVINGS)
def test_a_cfg_and_its_names_give_the_same_model(model, tmp_path, saving):
    assert classifier(tmp_path, SAVINGS[saving]).read_bytes() == model.read_bytes()
    assert class_names(model) == NAMES


def test_names_may_be_quoted_or_be_marks_but_must_be_utf_8(model, tmp_path):
    quantize = ["quantize", model.with_name("n.cfg"), "--random-weights", 1, "--names", "a.txt", "-o", "m.h5"]
    (tmp_path / "a.txt").write_text('#\n,\n"\n"5"" nail, bent",\n')
    run(*quantize, cwd=tmp_path)
    assert class_names(tmp_path / "m.h5") == ["#", ",", '"', '5" nail, bent']
    (tmp_path / "a.txt").write_text("a\nb\ncafé\nd", encoding="cp1252")
    assert "a.txt: line 3: this is not UTF-8" in refusal(*quantize, cwd=tmp_path)
    (tmp_path / "a.txt").write_text("a\nb")
    assert "a.txt: 2 names, but the network has 4 classes" in refusal(*quantize, cwd=tmp_path)


def yolo_folder(folder, labels, name="a.txt"):
    folder.mkdir(exist_ok=True)
    shutil.copy(PICTURE, folder / "a.jpg")
    (folder / name).write_bytes(labels.encode())
    return folder


@pytest.fixture(scope="module")
def clean_scores(shapes, tmp_path_factory):
    scores = ask("eval", shapes, "--dataset", yolo_folder(tmp_path_factory.mktemp("clean"), LABELS))
    assert (scores["objects"], scores["map50"]) == (3, 100)
    return scores


@pytest.mark.parametrize(
    "save",
    [
        *SAVINGS.values(),
        lambda text: "\n".join("\t".join(f"{float(x):E}" for x in row.split()) for row in text.splitlines()),
    ],
    ids=[*SAVINGS, "numpy"],
)
def test_yolo_labels_give_the_same_scores(shapes, clean_scores, tmp_path, save):
    assert ask("eval", shapes, "--dataset", yolo_folder(tmp_path, save(LABELS))) == clean_scores


def test_stray_files_and_letter_case_change_no_score(shapes, clean_scores, tmp_path):
    folder = yolo_folder(tmp_path / "мои снимки 2", LABELS, "A.TXT")
    for name in ("classes.txt", "Thumbs.db", "._a.jpg", "notes.json", "a.jpg.aux.xml"):
        (folder / name).write_text("{}")
    (folder / "old.jpg").mkdir()
    assert ask("eval", shapes, "--dataset", folder) == clean_scores


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0 .5 .5 .1", "expected class, centre x, centre y, width and height, not 4"),
        ("0 50 50 10 10", "10 is not a fraction"),
        ("0 .5 .5 -.1 .1", "-0.1 is not a fraction"),
        (".5 .5 .1 .1 0", "0.5 is not the number of a class"),
    ],
)
def test_a_bad_yolo_label_is_refused_with_its_line(shapes, tmp_path, row, cause):
    assert f"a.txt: line 2: {cause}" in refusal("eval", shapes, "--dataset", yolo_folder(tmp_path, f"\n{row}"))


def class_table(folder, text):
    for name in ("a.jpg", "b, 2.JPG", "c.jpg"):
        shutil.copy(PICTURE, folder / name)
    (folder / "Labels.CSV").write_bytes(text.encode())
    return folder / "Labels.CSV"


@pytest.mark.parametrize(
    "text",
    [
        'a.jpg,cat\n"b, 2.JPG","tench, Tinca tinca"\nc.jpg,"5"" nail"',
        '\ufeffMy labels,,\r\n\r\nFILE,CLASS,\r\n# checked\r\na.jpg,CAT,\r\n,,\r\n"b, 2.JPG","tench, Tinca tinca",\r\nc.jpg,"5"" nail",',
        'cat\ta.jpg\ntench, Tinca tinca\tb, 2.JPG\n"5"" nail"\tc.jpg',
        ';file;note;label;by\n0;a.jpg;;cat;me\n1;b, 2.JPG;dim;tench, Tinca tinca;\n2;c.jpg;;"5"" nail";me',
    ],
    ids=["quoted", "spreadsheet", "tabs", "empty cells"],
)
def test_a_class_table_keeps_its_columns_and_whole_names(model, tmp_path, text):
    scores = ask("eval", model, "--dataset", class_table(tmp_path, text))
    assert (scores["objects"], scores["top5"]) == (3, 100)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,class,by\na.jpg,,me", "the picture has no class"),
        ("file,class\na.bmp,cat\nc.jpg,cat", "expected a JPEG or PNG file"),
        ("\na.jpg,cat,me", "of 3 values, no heading"),
    ],
)
def test_a_bad_class_table_is_refused_with_its_line(model, tmp_path, text, cause):
    assert f"Labels.CSV: line 2: {cause}" in refusal("eval", model, "--dataset", class_table(tmp_path, text))


def test_a_label_that_the_network_lacks_is_never_dropped_in_silence(model, shapes, tmp_path):
    assert "the labels use 'cat.'" in refusal(
        "eval", model, "--dataset", class_table(tmp_path, "a.jpg,cat\nc.jpg,cat.")
    )
    box = "<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>9</xmax><ymax>9</ymax></bndbox>"
    objects = "".join(f"<object><name>{name}</name>{box}</object>" for name in ("circle", "sqare"))
    (tmp_path / "a.xml").write_text(f"<annotation>{objects}</annotation>")
    assert "left out: 'sqare'" in run("eval", shapes, "--dataset", tmp_path).stderr


def test_a_hidden_folder_is_no_class(model, tmp_path):
    for name in ("cat", "собака", ".thumbnails"):
        yolo_folder(tmp_path / name, "")
    assert ask("eval", model, "--dataset", tmp_path)["pictures"] == 2


def test_the_locale_changes_nothing(tmp_path):
    # Turkish has a decimal comma, and the lower case of its I is not i.
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", tmp_path / "tr_TR"], check=True)
    turkish = os.environ | {"LOCPATH": str(tmp_path), "LC_ALL": "tr_TR"}
    assert subprocess.check_output(["locale", "decimal_point"], env=turkish) == b",\n"
    results = []
    for environment in (os.environ | {"LC_ALL": "C"}, turkish, os.environ | {"LC_ALL": "xx_XX.missing"}):
        folder = yolo_folder(tmp_path / f"снимки {len(results)}", "0 0.5 0.5 0.25 0.25")
        model = classifier(folder, str.upper, env=environment)
        scores = run("eval", FORMAT_1 / "vectors.h5", "--dataset", folder, env=environment).stdout
        results.append((model.read_bytes(), scores))
    assert results[0] == results[1] == results[2]
