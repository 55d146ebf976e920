"""`contsym codebook`: from spikes and a stimulus to a codebook, its pictures and its diagram."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from contsym import codebook
from contsym.cli.progress import reporting_progress
from contsym.cli.terminal import say, say_json
from contsym.errors import InputError


def _option(metavar: str, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text)


def _given(options: Any) -> dict[str, Any]:
    """None leaves an option at the library's default."""
    return {name: value for name, value in vars(options).items() if value is not None}


@dataclass(kw_only=True)
class RecordingOptions:
    unit: Annotated[
        str, _option("s|ms|us|samples|counts", "Of the spike times; counts: spikes per sample.")
    ]
    sampling: Annotated[str, _option("TIME", "Of the stimulus: 2ms, or a rate such as 20kHz.")]
    start: Annotated[str | None, _option("TIME", "Of the first sample.  [default: 0]")] = None
    spikes_key: Annotated[str | None, _option("KEY", "The spikes' array or column.")] = None
    stimulus_key: Annotated[str | None, _option("KEY", "The stimulus's array or columns.")] = None
    trial_key: Annotated[str | None, _option("KEY", "The array or column of trials.")] = None
    channels: Annotated[str | None, _option("A,B", "Names for the stimulus's channels.")] = None

    def read(self, files: list[Path]) -> Any:
        if len(files) > 1 and len(files) % 2:
            raise InputError("give one file that holds everything, or SPIKES STIMULUS in pairs")
        if len(files) == 1 and None in (self.spikes_key, self.stimulus_key):
            raise InputError("with one file, name its parts by --spikes-key and --stimulus-key")
        names: Any = {"channels": self.channels.split(",")} if self.channels else {}
        return codebook.read_recording(files[::2], files[1::2] or files, **_given(self) | names)


@dataclass(kw_only=True)
class PatternOptions:
    kinds: Annotated[
        str | None, _option("A,B", "words, or some of the default singles,doublets,pairs.")
    ] = None
    silence: Annotated[str | None, _option("TIME", "Before a pattern.  [default: 20ms]")] = None
    limit: Annotated[
        str | None, _option("TIME", "The longest interval, or a word's length.  [default: 20ms]")
    ] = None
    resolution: Annotated[
        str | None, _option("TIME", "Of the intervals.  [default: a tenth of the limit]")
    ] = None
    window: Annotated[
        tuple[str, str] | None,
        _option("FROM TO", "The stimulus round the first spike.  [default: -50ms 20ms]"),
    ] = None
    fewest: Annotated[
        int | None, _option("COUNT", "Rarer patterns join the nearest one.  [default: 5]")
    ] = None


@dataclass(kw_only=True)
class ModelOptions:
    components: Annotated[int | None, _option("D", "Principal components.  [default: 6]")] = None
    axes: Annotated[
        str | None, _option("means|windows", "Whose components come first.  [default: means]")
    ] = None
    epsilon: Annotated[
        float | None, _option("E", "E·C is added to every covariance.  [default: 0.05]")
    ] = None
    cells: Annotated[
        int | None, _option("COUNT", "Use a table: quantize the windows into so many cells.")
    ] = None
    cost: Annotated[str | None, _option("PROBLEM", "The table's problem.  [default: id]")] = None

    def build(self) -> Any:
        if self.cells is None and self.cost is None:
            return codebook.GaussianStimulus(**_given(self))
        if self.epsilon is not None:
            raise InputError(
                "--epsilon does not apply to the table that --cells or --cost asks for"
            )
        return codebook.QuantizedStimulus(**_given(self))


@dataclass(kw_only=True)
class StudyOptions:
    beta: Annotated[
        float | None, _option("B", "Read the codebook here.  [default: by held-out information]")
    ] = None
    beta_max: Annotated[float | None, _option("B", "Where to stop.  [default: suits the data]")] = (
        None
    )
    folds: Annotated[int | None, _option("COUNT", "Stretches held out in turn.  [default: 5]")] = (
        None
    )
    shuffles: Annotated[int | None, _option("COUNT", "Runs of the control.  [default: 3]")] = None
    seed: Annotated[int | None, _option("S", "Of the search and shuffles.  [default: 0]")] = None


def command(
    files: Annotated[
        list[Path],
        Argument(
            metavar="SPIKES [STIMULUS] ...",
            help="A pair of files for each trial, or one file that holds both.",
        ),
    ],
    classes: Annotated[int, _option("N", "The number of classes.", "--classes", "-N")],
    recording: RecordingOptions,
    cutting: PatternOptions,
    model: ModelOptions,
    validation: StudyOptions,
    output: Annotated[
        Path, _option("DIRECTORY", "For the tables, pictures and diagram.", "--output", "-o")
    ] = Path("codebook"),
    picture_format: Annotated[str, _option("png|pdf|svg", "Of the pictures.", "--format")] = "png",
    json: Annotated[bool, Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Find a neuron's codebook from its spikes and the stimulus.

    Times need their unit, as in 20ms. Exit status: 0 done, 2 bad input, 3 a trace was incomplete.
    """
    from contsym.codebook.study import prepare_directory

    chosen, recorded = model.build(), recording.read(files)
    patterns = codebook.cut_patterns(recorded, **_given(cutting))
    paths = prepare_directory(output, picture_format, files)
    with reporting_progress() as note:
        study = codebook.find_codebook(
            patterns,
            classes,
            chosen,
            progress=lambda done, total: note(f"cross-validating: {done} of {total} fits"),
            **_given(validation),
        )
    study.save(output, picture_format)
    if json:
        say_json(study.as_dict() | {"notes": [*recorded.notes, *patterns.notes], "files": paths})
    else:
        written = f"wrote {', '.join(path.name for path in paths)} in {output}"
        say("\n".join([recorded.summary(), study.summary(), written]))
    if study.reasons:
        raise Exit(3)
