"""From the served models to why they say what they say, and what would change it."""

import polars as pl

from fairvalue_assets.explanations import plots, schemas
from fairvalue_assets.explanations.checks import contributions_add_up, the_shap_library_agrees
from fairvalue_assets.explanations.comparison import compare_groups
from fairvalue_assets.explanations.contributions import Shap
from fairvalue_assets.explanations.counterfactuals import ask_dice, draw_sample
from fairvalue_assets.explanations.importance import EVERYONE, summarise
from fairvalue_assets.explanations.questions import Questions
from fairvalue_assets.models.model import SNAPSHOT, FeatureTables
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.models.served import ServedModel
from fairvalue_assets.orchestration.decorators import snapshot_table, stage_settings
from fairvalue_assets.orchestration.records import Numbers
from fairvalue_assets.settings import CounterfactualSettings
from fairvalue_assets.sources.tags import BLIND
from fairvalue_assets.threads import side_by_side

counterfactual_settings = stage_settings("counterfactual_settings", CounterfactualSettings)

_BATCH = 360  # players: enough to keep a core busy, few enough to bound memory


@snapshot_table(
    schemas.ShapSchema,
    numbers=lambda values: {"players": values["player_id"].n_unique()},
    checks=[contributions_add_up, the_shap_library_agrees],
    tags=BLIND,
)
def shap_values(served_models: pl.DataFrame, features: FeatureTables) -> pl.DataFrame:
    """One row per model, player and input: what it adds to his served log estimate."""
    models = map(ServedModel.load, served_models.to_dicts())
    explainers = [Shap(model, features.of(MODELS[model.name])) for model in models]
    jobs = [(shap, batch) for shap in explainers for batch in shap.population.iter_slices(_BATCH)]
    parts = side_by_side(lambda job: job[0].explain(job[1]), jobs)
    return pl.concat([schemas.ShapSchema.no_rows(), *parts], how="diagonal")


def _leading_inputs(importance: pl.DataFrame) -> Numbers:
    ranked = importance.filter(group=EVERYONE).sort("model", "mean_abs_shap", "feature")
    leaders = ranked.unique("model", keep="last", maintain_order=True).to_dicts()
    return {f"top_feature_{row['model']}": row["feature"] for row in leaders} | {
        f"top_mean_abs_shap_{row['model']}": row["mean_abs_shap"] for row in leaders
    }


@snapshot_table(schemas.ImportanceSchema, numbers=_leading_inputs, plot=plots.importance_by_group)
def shap_importance(shap_values: pl.DataFrame, audit_groups: pl.DataFrame) -> pl.DataFrame:
    """One row per model, input and audit group, with `all` for everyone: its mean absolute SHAP value."""
    return schemas.ImportanceSchema.of(summarise(shap_values, audit_groups))


def _questioned(served_models: pl.DataFrame) -> list[ServedModel]:
    """Groups are compared only where a change of match output reaches every feature exactly."""
    names = [name for name, model in MODELS.items() if model.audited and model.source == SNAPSHOT]
    return [ServedModel.load(row) for row in served_models.to_dicts() if row["model"] in names]


@snapshot_table(schemas.SampleSchema, numbers=lambda sample: {"queries": sample.height})
def counterfactual_sample(
    served_models: pl.DataFrame,
    player_features: pl.DataFrame,
    audit_groups: pl.DataFrame,
    counterfactual_settings: CounterfactualSettings,
) -> pl.DataFrame:
    """One row per query: players drawn for each model from each group and lower predicted tier."""
    parts = [
        draw_sample(model, player_features, audit_groups, counterfactual_settings)
        for model in _questioned(served_models)
    ]
    return pl.concat([schemas.SampleSchema.no_rows(), *parts], how="diagonal")


@snapshot_table(
    schemas.CounterfactualsSchema,
    numbers=lambda answers: {"queries": answers.height, "found": int(answers["found"].sum())},
)
def counterfactuals(
    counterfactual_sample: pl.DataFrame,
    served_models: pl.DataFrame,
    player_features: pl.DataFrame,
    counterfactual_settings: CounterfactualSettings,
) -> pl.DataFrame:
    """One row per query: the smallest rise in match output found that lifts his estimate a tier."""
    batches = [
        Questions(model, batch, player_features)
        for model in _questioned(served_models)
        for batch in player_features.join(
            counterfactual_sample.filter(model=model.name), on="player_id", how="semi", maintain_order="left"
        ).iter_slices(_BATCH)
    ]
    # Stock DiCE draws from global generators, so it cannot share the process with itself.
    each = side_by_side if counterfactual_settings.counterfactual_method == "batched" else map
    parts = each(lambda questions: ask_dice(questions, counterfactual_settings), batches)
    return pl.concat([schemas.CounterfactualsSchema.no_rows(), *parts], how="diagonal")


def _overall_gaps(comparison: pl.DataFrame) -> Numbers:
    overall = comparison.filter(stratum=EVERYONE).to_dicts()
    return {f"{row['metric']}_gap_{row['model']}": row["estimate"] for row in overall}


@snapshot_table(schemas.ComparisonSchema, numbers=_overall_gaps, plot=plots.found_rate_gaps)
def counterfactual_comparison(
    counterfactuals: pl.DataFrame, counterfactual_sample: pl.DataFrame
) -> pl.DataFrame:
    """One row per model, metric and starting tier: non-UEFA less UEFA, with simultaneous intervals."""
    return schemas.ComparisonSchema.of(compare_groups(counterfactuals, counterfactual_sample))
