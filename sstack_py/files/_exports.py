"""The formats that can be recognised by their first lines, and each one's layout."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from .._errors import InputError, some
from ._options import Orientation
from ._rows import Row, Text
from ._stored import Layout

# A format shows in the first cells of its rows, and a search of wide rows would be slow.
_CELLS_SEARCHED = 200
_END = r"(?=\t|$)"
_INSDC_GAPS = ("not applicable", "missing", "not collected", "not provided", "restricted access")


@dataclass(frozen=True)
class Heading:
    """Where a table starts, and what is known of it before its data are parsed."""

    header: Row
    layout: Layout = Layout()  # noqa: RUF009 (a tuple)
    last_line: int = 0  # of the rows under the header that are no data, if there are any
    notes: str | None = None  # the first cells of other such rows
    categories: Sequence[int] = ()  # the columns declared as such
    n_rows: int | None = None  # if declared
    gaps: Mapping[int, Sequence[str]] = field(default_factory=dict)  # declared words, by column
    trims_rows: bool = False


@dataclass(frozen=True)
class Export:
    """One format. The patterns ignore case, and meet rows with a tab between their cells."""

    name: str
    header: str  # how the header starts
    samples_in: Orientation
    above: str = ""  # the lines that must come just before the header
    labels: Sequence[str] = ()  # the columns that name the rows, best first; else the first does
    annotations: str | None = None  # the columns that hold no measurement
    lists_every_annotation: bool = False
    notes: str | None = None  # the first cells of rows that are no data
    measures: Sequence[str] = ()  # where a sample has several columns: an `id_map` for each
    trims_rows: bool = False  # whether a row may end at its last filled cell
    # Reads whatever else the format declares, given the opening rows.
    details: Callable[[Heading, Text, Sequence[Row]], Heading] | None = None
    refusal: str | None = None  # why it is no table of samples by features, and what to do

    def heading(self, header: Row) -> Heading:
        names = [name.strip().casefold() for name in header.cells]
        labels = [names.index(name.casefold()) for name in self.labels if name.casefold() in names]
        pattern = re.compile(self.annotations or "(?!)", re.IGNORECASE)
        layout = Layout(
            self.samples_in,
            labels_at=labels[0] if labels else 0,
            second_labels_at=labels[1] if labels[1:] and self.samples_in == "columns" else None,
            annotations=[at for at, name in enumerate(names) if pattern.fullmatch(name)],
            lists_every_annotation=self.lists_every_annotation,
            measures=[
                measure
                for measure in self.measures
                if any(re.search(measure, name.strip()) for name in header.cells)
            ],
        )
        return Heading(header, layout, notes=self.notes, trims_rows=self.trims_rows)


def _gct(heading: Heading, text: Text, opening: Sequence[Row]) -> Heading:
    """The line above the header counts rows, samples and, from 1.3, the annotations of each."""
    sizes = opening[opening.index(heading.header) - 1]
    n_rows, n_samples, *annotated = (int(cell) for cell in sizes.cells[: sizes.used])
    n_of_features, n_of_samples = annotated or (1, 0)  # 1.2 always has a description.
    if heading.header.used != 1 + n_of_features + n_samples:
        raise InputError(
            f"{text.where} declares a name, {n_of_features} annotation(s) and {n_samples} samples "
            f"in each row, but its header has {heading.header.used} cells. Correct its second line."
        )
    below = (row for row in text.rows(heading.header.lines[-1]) if row.used)
    skipped = list(islice(below, n_of_samples))
    layout = heading.layout._replace(
        annotations=range(1, 1 + n_of_features), annotation_rows=[row.cells[0] for row in skipped]
    )
    last_line = skipped[-1].lines[-1] if skipped else 0
    return replace(heading, layout=layout, last_line=last_line, n_rows=n_rows)


def _olink(heading: Heading, text: Text, opening: Sequence[Row]) -> Heading:
    """Only assays have an OlinkID, which also tells apart a protein that is on two panels."""
    ids = next(row for row in opening if row.cells[0].casefold() == "olinkid")
    names = heading.header.cells
    assays = {at: olink_id for at, olink_id in enumerate(ids.cells) if at and olink_id.strip()}
    names = [
        f"{name}|{assays[at]}" if at in assays and names.count(name) > 1 else name
        for at, name in enumerate(names)
    ]
    return replace(
        heading,
        header=heading.header._replace(cells=["", *names[1:]]),
        layout=heading.layout._replace(annotations=set(range(1, len(names))) - set(assays)),
        last_line=ids.lines[-1],
    )


def _mothur(heading: Heading, text: Text, opening: Sequence[Row]) -> Heading:
    rows = text.rows(heading.header.lines[-1])
    if len(labels := dict.fromkeys(row.cells[0] for row in rows if row.used)) > 1:
        raise InputError(
            f"{text.where} is a mothur shared file with {len(labels)} labels ({some(labels, 3)}), "
            "so each sample repeats with other OTUs. Keep the header and the rows of one label."
        )
    return heading


def _qiime_directives(heading: Heading, text: Text, opening: Sequence[Row]) -> Heading:
    def columns(directive: str, value: str) -> list[int]:
        rows = (row.cells for row in opening if row.cells[0].strip().casefold() == directive)
        return [at for at, cell in enumerate(next(rows, [])) if cell.strip().casefold() == value]

    gaps = dict.fromkeys(columns("#q2:missing", "insdc:missing"), _INSDC_GAPS)
    return replace(heading, categories=columns("#q2:types", "categorical"), gaps=gaps)


def _class_row(heading: Heading, text: Text, opening: Sequence[Row]) -> Heading:
    """The row under the header has the samples' classes, which are the outcome."""
    row = opening[opening.index(heading.header) + 1]
    layout = heading.layout._replace(annotation_rows=[row.cells[0]])
    return replace(heading, layout=layout, last_line=row.lines[-1])


# The first entry that fits is taken.
EXPORTS = (
    Export(
        "a cBioPortal list of mutations",
        header=rf"Hugo_Symbol\t(.*\t)?Tumor_Sample_Barcode{_END}",
        samples_in="rows",
        refusal="It has a row for each mutation. Count them into a table of samples by genes.",
    ),
    Export(
        "a cBioPortal clinical table",
        above=r"#(STRING|NUMBER|BOOLEAN)\t.*\n(#.*\n)*",
        header=rf"(?!#)(.*\t)?(PATIENT|SAMPLE)_ID{_END}",
        samples_in="rows",
        labels=["SAMPLE_ID", "PATIENT_ID"],
    ),
    Export(
        "a cBioPortal matrix",
        header=r"(Hugo_Symbol|Entrez_Gene_Id|Composite\.Element\.REF|ENTITY_STABLE_ID)\t",
        samples_in="columns",
        labels=["ENTITY_STABLE_ID", "Composite.Element.REF", "Hugo_Symbol", "Entrez_Gene_Id"],
        annotations="Hugo_Symbol|Entrez_Gene_Id|Cytoband|Locus ID|NAME|DESCRIPTION|URL",
    ),
    Export(
        "a TCGA clinical table",
        header=r"bcr_patient_(uuid|barcode)\t.*\n.*\nCDE_ID:",
        samples_in="rows",
        labels=["bcr_patient_barcode"],
        annotations="bcr_patient_uuid",
        notes="bcr_patient_(uuid|barcode)|CDE_ID:.*",
    ),
    Export(
        "a Firehose matrix",
        header=r"Hybridization REF\t",
        samples_in="columns",
        lists_every_annotation=True,
        notes="gene_id|Composite Element REF",
    ),
    Export(
        "GCT",
        above=r"#1\.[23]\t*\n\d+\t\d+(\t\d+\t\d+)?\t*\n",
        header="",
        samples_in="columns",
        lists_every_annotation=True,
        details=_gct,
    ),
    Export(
        "a GEO series matrix",
        above=r"!series_matrix_table_begin\t*\n",
        header="ID_REF",
        samples_in="columns",
        lists_every_annotation=True,
        notes="!series_matrix_table_end",
    ),
    Export(
        "a featureCounts table",
        header=r"Geneid\t(?=Chr\tStart\t)|(?-i:Geneid)\t",
        samples_in="columns",
        annotations="Chr|Start|End|Strand|Length",
    ),
    Export(
        "Bracken's report of one sample",
        header=r"name\ttaxonomy_id\ttaxonomy_lvl\tkraken_assigned",
        samples_in="columns",
        refusal="Join the samples with combine_bracken_outputs.py, and read the result.",
    ),
    Export(
        "a Bracken table",
        header=r"name\ttaxonomy_id\ttaxonomy_lvl\t",
        samples_in="columns",
        labels=["name", "taxonomy_id"],
        annotations="taxonomy_id|taxonomy_lvl",
        measures=["^(.+)_num$", "^(.+)_frac$"],
    ),
    Export(
        "MaxQuant's protein groups",
        header=r"Protein IDs\t",
        samples_in="columns",
        measures=[
            f"^{measure} (.+)$"
            for measure in ("LFQ intensity", "Reporter intensity corrected", "Intensity")
        ],
        trims_rows=True,
    ),
    Export(
        "FragPipe's combined proteins",
        header=r"(Protein Group\tSubGroup\t)?Protein\tProtein ID\t",
        samples_in="columns",
        labels=["Protein", "Protein ID"],
        annotations="Protein Group|SubGroup|Protein ID|Protein Length|Coverage|Combined .*"
        "|(Protein|Top Peptide) Probability",
        measures=[
            "^(.+) MaxLFQ Intensity$",
            "^(.+) Razor Intensity$",
            "^(.+)(?<! MaxLFQ)(?<! Razor)(?<! Total)(?<! Unique) Intensity$",
        ],
        trims_rows=True,
    ),
    Export(
        "a SomaScan ADAT file",
        header=rf"\^(HEADER|TABLE_BEGIN){_END}",
        samples_in="rows",
        refusal="Read it with SomaLogic's SomaDataIO (R) or somadata (Python), and save the "
        "column SampleId and the proteins as CSV.",
    ),
    Export(
        "a MetaboAnalyst table",
        header=r"Samples?[ _]?(ID|Name)?\t.*\n(Label|Class|Group)\t",
        samples_in="columns",
        lists_every_annotation=True,
        details=_class_row,
    ),
    Export(
        "PLINK's additive genotypes",
        header=r"#?FID\tIID\tPAT\tMAT\tSEX\tPHENOTYPE\t\S",
        samples_in="rows",
        labels=["IID"],
        annotations="#?FID|PAT|MAT|SEX|PHENOTYPE",
    ),
    Export(
        "a HUMAnN table",
        header=r"# (Gene Family|Pathway|Reaction|[^\t\n]* HUMAnN v)[^\t\n]*\t\S",
        samples_in="columns",
    ),
    Export(
        "a MetaPhlAn table",
        header=r"#?clade_name\t|ID\t(?=.*\n#SampleID\tMetaphlan)",
        samples_in="columns",
        annotations="NCBI_tax_id|clade_taxid|additional_species",
        notes="#SampleID",
    ),
    Export(
        "a MetaPhlAn table",
        above=r"#mpa_.*\n(#.*\n)*",
        header="(?!#)",
        samples_in="columns",
    ),
    Export("a MetaPhlAn 2 profile", header=r"#SampleID\tMetaphlan", samples_in="columns"),
    Export("a QIIME feature table", header=r"#\s?(OTU|ASV|Feature) ?ID\t", samples_in="columns"),
    Export(
        "QIIME 2 metadata",
        header=r".*\n#q2:(types|missing)\t",
        samples_in="rows",
        notes="#q2:.*",
        details=_qiime_directives,
    ),
    Export(
        "a mothur shared file",
        header=r"label\tGroup\tnumOtus\t",
        samples_in="rows",
        labels=["Group"],
        annotations="label|numOtus",
        details=_mothur,
    ),
    Export(
        "an Olink wide export",
        header=r"Assay\t.*\n(Uniprot ID\t.*\n)?OlinkID\t",
        samples_in="rows",
        notes=r"Unit|((Plate|Max)[ _]?)?LOD|Missing Data freq\.?|Normalization|Assay warning"
        r"|[LU]LOQ|Lowest quantifiable level",
        details=_olink,
    ),
)


def announced_heading(text: Text, opening: Sequence[Row]) -> Heading | None:
    """Return the heading of a table whose opening rows show its format."""
    lines = (
        "\t".join(map(str.strip, row.cells[:_CELLS_SEARCHED])).replace("\n", " ") for row in opening
    )
    searched = "\n".join(lines)
    for export in EXPORTS:
        pattern = f"^{export.above}(?P<header>{export.header})"
        if found := re.search(pattern, searched, re.IGNORECASE | re.MULTILINE):
            if export.refusal:
                raise InputError(f"{text.where} is {export.name}. {export.refusal}")
            heading = export.heading(opening[searched.count("\n", 0, found.start("header"))])
            return export.details(heading, text, opening) if export.details else heading
    return None
