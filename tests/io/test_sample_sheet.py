import pytest

from cellsieve.engine.data.source import Source
from cellsieve.engine.errors import InputError
from cellsieve.io.experiment.sample_sheet import Sample, read_sample_sheet

SAMPLES = [
    Sample(f"{strain}_field1", Source(path=f"/lab/{strain}/field1.ome.tif")) for strain in "ab"
]
EXPECTED = [{"condition": "WT", "replicate": "1"}, {"condition": "Δhns", "replicate": "2"}]


@pytest.fixture
def read(tmp_path):
    def read(text, samples=SAMPLES):
        (tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
        return read_sample_sheet(tmp_path / "sheet.csv", samples)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "image,condition,replicate\na/field1.ome.tif,WT,1\nb/field1.ome.tif,Δhns,2\nc.tif,x,1",
        "\ufeffScreen;;\n\nFile name;Condition;Rep.\nA\\Field1 ;WT;1,0\n.\\b\\field1;Δhns;2,0",
        "folder\tcondition\tbiological replicate\na\tWT\t1\nb/\tΔhns\t2",
        "folder,file,condition,replicate\na,field1.ome.tif,WT,1\nb,field1.ome.tif,Δhns,2",
        "image,condition,replicate\na_field1,WT,1\nb_field1,Δhns,2\nTotal,,3\n,two days,",
        "image,condition,replicate\n*.tif,WT,1\n/lab/b/field1.ome.tif,Δhns,2",
    ],
)
def test_a_sheet_may_be_typed_in_many_ways(read, text):
    assert read(text) == EXPECTED


def test_strain_and_treatment_make_the_condition_and_other_columns_are_carried(read):
    first, second = read("image,Strain,Treatment,Grown at\na,WT,cipro,37\nb,WT,,")
    assert first == {
        "condition": "WT cipro",
        "strain": "WT",
        "treatment": "cipro",
        "grown_at": "37",
    }
    assert second == {"condition": "WT", "strain": "WT"}


def test_a_file_name_from_macos_fits_the_name_as_it_is_typed(read):
    cell = Sample("x", Source(path="/lab/Zelle u\N{COMBINING DIAERESIS}.tif"))
    assert read("image,condition,replicate\nZelle\N{NO-BREAK SPACE}ü,WT,1", [cell]) == EXPECTED[:1]


def test_the_scenes_of_one_file_may_differ(read):
    wells = [Sample(f"plate_scene{n}", Source(path="/plate.nd2", scene=n)) for n in range(2)]
    sheet = "image,scene,condition,replicate\nplate.nd2,0,WT,1\nplate.nd2,1,Δhns,2"
    assert read(sheet, wells) == EXPECTED
    assert read("image,condition,replicate\nplate,WT,1", wells) == EXPECTED[:1] * 2


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,WT,1", r"no row for /lab/b/field1\.ome\.tif"),
        ("field1,WT,1", "row 2: “field1” fits both"),
        ("field1,WT,1\nfield1,ko,1", "rows 2 and 3 both fit"),
        ("a,WT,1\nb,wt,2", "row 3: the condition “wt” is spelt “WT” above"),
        ("a,WT,1\nb,,2", "row 3: the condition is empty"),
        ("a,WT,1\nb,ko", "row 3: the replicate is empty"),
    ],
)
def test_a_sheet_that_leaves_doubt_is_refused(read, rows, message):
    with pytest.raises(InputError, match=message):
        read(f"image,condition,replicate\n{rows}")
