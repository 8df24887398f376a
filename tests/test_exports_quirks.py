"""Programs' files that a plain reading gets wrong, and tables of outcomes as people type them."""

import numpy as np
import pandas as pd
import pytest

import sstack_py as ss


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "table.txt"
        path.write_text(text.replace("|", "\t"))
        return ss.read_table(path, **options)

    return read


@pytest.mark.filterwarnings("ignore:.*unlike its other cells")
@pytest.mark.parametrize("limit", [">8", "<0.01", "<LOD", "BLQ"])
def test_samples_at_an_assays_limit_are_samples(read, limit):
    rows = [f"d{at}|Drug {at}|1.{at}|{limit}|{limit if at else 2.5}|3.{at}\n" for at in range(4)]
    table = read("ENTITY_STABLE_ID|NAME|AB|CD|EF|GH\n" + "".join(rows))
    assert table.index.tolist() == ["AB", "CD", "EF", "GH"]
    assert table.loc["CD", "d0"] == limit


@pytest.mark.parametrize("kind", ["Reaction", "Gene Family", "EC"])
def test_humann_4(read, kind):
    assert read(f"# {kind} HUMAnN v4.0.0|S1|S2|S3\nR1|1|2|3\nR2|4|5|6\n").shape == (3, 2)


@pytest.mark.parametrize("summary", ["__no_feature", "N_multimapping"])
@pytest.mark.parametrize("samples", [None, ["S1", "S2", "S3"]])
def test_unassigned_reads_are_no_genes(read, summary, samples):
    table = read(f"gene|S1|S2|S3\ng1|1|2|3\ng2|4|5|6\n{summary}|70|80|90\n", samples=samples)
    assert table.to_dict("list") == {"g1": [1, 2, 3], "g2": [4, 5, 6]}
    assert table.attrs["set_aside"] == (summary,)
    assert summary in read(f"gene|S1|S2\ng1|1|2\n{summary}|70|80\n", annotations=[])


def test_spaces_in_a_header_do_not_hide_its_format(read):
    assert read(" Hugo_Symbol | S1 | S2 \nTP53|1|2\n").to_dict() == {"TP53": {"S1": 1, "S2": 2}}


def test_fragpipe(read):
    header = "Protein Group|SubGroup|Protein|Protein ID|S1 Razor Intensity|S2 Razor Intensity"
    table = read(f"{header}\n7|a|PA|Q1|1|2\n8|a|PB|Q2|3|4\n")
    assert table.to_dict() == {"PA": {"S1": 1, "S2": 2}, "PB": {"S1": 3, "S2": 4}}
    with pytest.raises(ss.InputError, match=r"several columns for each sample.*MaxLFQ"):
        read("Protein|Protein ID|S1 Intensity|S1 MaxLFQ Intensity\nPA|Q1|1|2\n")


def test_qiimes_declared_gaps(read):
    table = read(
        "sample-id|ph|site|note\n#q2:types|numeric|categorical|categorical\n"
        "#q2:missing|INSDC:missing|INSDC:missing|blank\n"
        "S1|6.5|not provided|missing\nS2|not collected|gut|seen\n"
    )
    np.testing.assert_array_equal(table["ph"], [6.5, np.nan])
    assert table["site"].isna().tolist() == [True, False]
    assert table["note"].tolist() == ["missing", "seen"]


def test_maxquant_without_trailing_tabs(read):
    header = "Protein IDs|LFQ intensity S1|LFQ intensity S2|Reverse|Taxonomy IDs"
    assert read(f"{header}\nQ1|1|2||9606\nQ2|3|4\nQ3|5|6|+\n").to_numpy().tolist() == [
        [1, 3, 5],
        [2, 4, 6],
    ]


def test_somascan_is_named(read):
    with pytest.raises(ss.InputError, match="SomaScan ADAT"):
        read("^HEADER\n!Version|1.2\n^TABLE_BEGIN\n||SeqId|1-1\nPlateId|SampleId||\np|S1||5.5\n")


def test_metaboanalysts_classes_are_set_aside(read):
    table = read("Sample,S1,S2,S3\nLabel,case,control,case\nm1,1.5,2,3\nm2,4,5,6\n")
    assert table.to_dict("list") == {"m1": [1.5, 2, 3], "m2": [4, 5, 6]}
    assert table.attrs["set_aside"] == ("Label",)


def test_plinks_leading_columns_are_annotations(read):
    table = read("FID IID PAT MAT SEX PHENOTYPE rs1_A\n1 S1 0 0 1 2 0\n2 S2 0 0 2 -9 1\n")
    assert table.to_dict() == {"rs1_A": {"S1": 0, "S2": 1}}


@pytest.mark.parametrize(
    "text",
    [
        "sample_id ,time ,enrolled \nS1,5.5,2019-01-03\nS2,7.5,2019-01-20\n",
        "enrolled,time,sample_id\n2019-01-03,5.5,S1\n2019-01-20,7.5,S2\n",
    ],
)
def test_a_typed_table_of_outcomes(read, text):
    assert read(text)["time"].to_dict() == {"S1": 5.5, "S2": 7.5}


def test_a_model_whose_features_have_spaces_takes_its_file(read):
    X = pd.DataFrame({"age ": [50.0, 60, 70]}, ["S1", "S2", "S3"])
    model = ss.ForestRegressor(3).fit({"clinic": X}, [1.0, 3, 2])
    again = read("id,age \nS1,50\nS2,60\nS3,70\n")
    assert model.predict({"clinic": again}).tolist() == model.predict({"clinic": X}).tolist()
