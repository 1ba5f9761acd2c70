"""Features and tuning beside their plain baselines."""

from itertools import starmap

from fairvalue_assets.models.cross_validation import predict_held_out
from fairvalue_assets.models.metrics import LOG_RMSE
from fairvalue_assets.models.registry import MODELS
from fairvalue_assets.notebook import load
from fairvalue_assets.orchestration.home import Home
from fairvalue_assets.settings import TrainingSettings
from fairvalue_tests.benchmarks import plain_pandas, plain_recipe
from fairvalue_tests.benchmarks.timing import Timed, call, command, row, stopwatch
from fairvalue_tests.models.training import train_folds
from fairvalue_tests.tables import population_and_features, raw_tables

PUBLISHED = ["--set", "models=context,performance"]


def features(home, release, snapshot):
    command(home, "run", "--source", release, "--select", "release")
    ours, plain = call(_our_features, home, release, snapshot), call(_plain_features, release, snapshot)
    yield row(
        "Population and features", ours, plain, "pandas from CSV", f"{ours.result} / {plain.result} players"
    )


def _our_features(home, release, snapshot):
    return stopwatch(
        lambda: population_and_features(raw_tables(Home.open(home), release), snapshot)[1].height
    )


def _plain_features(release, snapshot):
    return stopwatch(lambda: len(plain_pandas.population_and_features(release, snapshot)))


def tuning(home, release, snapshot):
    """All five folds on both sides, which takes the plain recipe several minutes."""
    run = _with_rows(home, release, snapshot)
    plain = []
    for model in ("context", "performance"):
        ours, theirs = call(_our_tuning, home, model), call(_plain_tuning, home, model)
        errors = f"log RMSE {ours.result:.3f} / {theirs.result:.3f}"
        yield row(f"Nested tuning, {model}", ours, theirs, "plain recipe", errors)
        plain += [theirs, call(_plain_untuned, home, model)]
    whole = Timed(sum(part.seconds for part in plain), max(part.peak_gb for part in plain))
    for case, its_home in {"from the features": home, "in an empty home": home / "empty"}.items():
        ours = command(its_home, *run, "oof_predictions")
        yield row(f"run --select oof_predictions, {case}", ours, whole, "plain recipe")


def against_flaml(home, release, snapshot):
    """FLAML's XGBoost on the same folds. It is given more and more time, until it has our error."""
    _with_rows(home, release, snapshot)
    for model in ("context", "performance"):
        ours = call(_our_tuning, home, model)
        for times in (2, 8, 32):
            theirs = call(_flaml_tuning, home, model, times * ours.seconds)
            errors = f"log RMSE {ours.result:.3f} / {theirs.result:.3f}"
            yield row(f"Nested tuning, {model}", ours, theirs, f"FLAML, given {times}× our time", errors)
            if theirs.result <= ours.result:
                break


def _with_rows(home, release, snapshot):
    run = ["run", "--source", release, "--snapshot", snapshot, *PUBLISHED, "--select"]
    (Home.open(home).folder / "settings.toml").write_text('models = ["context", "performance"]')
    command(home, *run, "training_rows_context,training_rows_performance")
    return run


def _rows(home, model):
    return MODELS[model].rows(load(f"training_rows_{model}", home=home))


def _our_tuning(home, model):
    import optuna  # noqa: F401  (neither side is timed importing)
    import xgboost  # noqa: F401

    rows, settings = _rows(home, model), TrainingSettings(algorithms="xgboost_tuned")
    seconds, found = stopwatch(lambda: predict_held_out(train_folds(model, rows, settings), {model: rows}))
    return seconds, found.select(LOG_RMSE).item()


def _flaml_tuning(home, model, seconds):
    from flaml import AutoML

    rows = _rows(home, model)

    def predictions(train, test):
        automl = AutoML(estimator_list=["xgboost"], metric="rmse", eval_method="cv", n_splits=3, verbose=0)
        automl.fit(train.matrix, train.log_value, task="regression", time_budget=seconds / len(rows.folds))
        return automl.predict(train.encoder.matrix(test))

    return stopwatch(plain_recipe.held_out_error, rows, predictions)


def _plain_tuning(home, model):
    return stopwatch(plain_recipe.tuned_error, _rows(home, model))


def _plain_untuned(home, model):
    return stopwatch(list, starmap(plain_recipe.untuned_predictions, plain_recipe.splits(_rows(home, model))))
