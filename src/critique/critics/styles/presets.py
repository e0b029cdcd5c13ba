"""The aspects, dimensions, fixed rubrics and grades that the styles use unless the user has others."""

from critique.critics.styles.options import Dimension, RubricFile

FREE_FORM = "free"
ASPECTS: dict[str, dict[str, str]] = {
    "sql": {
        "join": "the wrong tables, keys or kind of join",
        "filter": "rows kept or dropped wrongly, NULLs and dates included",
        "aggregation": "the wrong grouping, aggregate, window or handling of duplicates",
        "calculation": "a wrong column, value, unit or formula",
        "result": "the wrong columns, order or number of rows",
        "validity": "it would not run, or it breaks a rule that comes with the schema",
    },
    "summarisation": {
        "consistency": "it says what the source does not support",
        "relevance": "it leaves out a main point, or dwells on a minor one",
        "coherence": "its sentences do not add up to an ordered whole",
        "fluency": "faults of grammar, spelling or wording",
    },
    "translation": {
        "accuracy": "meaning is changed, added, dropped or left untranslated",
        "fluency": "faults of grammar, spelling or punctuation in the target language",
        "terminology": "a term is wrong for the field, or is rendered in two ways",
        "style": "the register or the conventions do not fit the source or the reader",
    },
    "data-to-text": {
        "accuracy": "a statement does not match the data, or data is left out",
        "coherence": "facts are ordered or linked in a way that misleads",
        "fluency": "faults of grammar, spelling or wording",
    },
    "long-form-qa": {
        "accuracy": "a claim is false or has no support",
        "completeness": "part of the question goes unanswered",
        "informativeness": "it is vague, padded or beside the point",
        "clarity": "it is hard to follow",
    },
    "maths": {
        "understanding": "the problem is misread",
        "formulation": "the equations or the method do not fit the problem",
        "computation": "a step is worked out wrongly",
        "conclusion": "the final answer does not follow from the work, or is not what was asked",
    },
    "instruction-following": {
        "comprehension": "the request is misread, or a constraint in it is ignored",
        "accuracy": "a claim or a step of reasoning is wrong",
        "informativeness": "something needed is missing, or something needless is there",
        "coherence": "it contradicts itself or is hard to follow",
    },
    FREE_FORM: {},
}

DIMENSIONS: dict[str, dict[str, str]] = {
    "sql": {
        "correctness": "it returns the right rows and values, whatever the data",
        "faithfulness": "each join, filter and calculation in it is one that the task calls for",
        "completeness": "nothing that the task or the schema's rules ask for is left out",
    },
    "summarisation": {
        "faithfulness": "the source supports everything that it says",
        "completeness": "it has all the main points",
        "conciseness": "it has little besides the main points",
    },
}

GRADES = RubricFile(
    grades={
        "Correct": "it does all that is asked, and nothing in it is wrong",
        "Partly correct": "the main part is right, but something is missing, wrong or unsupported",
        "Incorrect": "the main part is wrong, missing or unsupported",
    }
)

FIXED_RUBRIC = RubricFile(
    dimensions=(
        Dimension(
            name="correctness",
            constraint="objective",
            criteria=(
                "nothing in it is right",
                "its main result is wrong",
                "its main result is wrong in some cases",
                "its main result is right, and a detail is wrong",
                "it is right, with a doubtful detail",
                "it is right throughout",
            ),
        ),
        Dimension(
            name="completeness",
            constraint="objective",
            criteria=(
                "it does none of what is asked",
                "it does little of it",
                "a main requirement is not met",
                "a lesser requirement is not met",
                "only something implied is missing",
                "it does all that is asked",
            ),
        ),
        Dimension(
            name="clarity",
            constraint="subjective",
            criteria=(
                "it cannot be understood",
                "most of it is hard to follow",
                "parts are hard to follow",
                "it can be followed with some effort",
                "it is clear, with some clutter",
                "it is clear at first reading",
            ),
        ),
    )
)
