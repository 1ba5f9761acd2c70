"""What the costliest steps take, in seconds on two cores for six leagues. Only their proportions matter."""

# In the order that a second process takes them: first those that the run reaches late, or others wait for.
COSTS = {
    "club_ratings": 1,
    "cv_models_enriched": 5,
    "model_decay": 3,
    "cv_models_performance": 3,
    "cv_models_context": 4,
    "tier_classifiers": 1.5,
    "unseen_club_errors": 5,
    "error_models": 2.5,
    "served_models": 2.5,
    "counterfactuals": 2,
    "counterfactual_comparison": 0.7,
    "shap_values": 2.5,
    "group_gaps": 2,
    "fairness_metrics": 1,
    "tracker_models": 2.5,
    "tracker_estimates": 1,
    "earlier_features": 2,
    "earlier_populations": 1,
    "season_predictions": 2,
}
