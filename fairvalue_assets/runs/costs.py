"""What the costliest steps take, in seconds on two cores for six leagues. Only their proportions matter."""

# In the order that a second process takes them: first those that the run reaches late, or others wait for.
COSTS = {
    "club_ratings": 0.7,
    "cv_models_enriched": 3,
    "model_decay": 2,
    "cv_models_performance": 3,
    "cv_models_context": 4.5,
    "tier_classifiers": 1,
    "unseen_club_errors": 4,
    "error_models": 1.5,
    "served_models": 2.5,
    "counterfactuals": 2,
    "counterfactual_comparison": 0.7,
    "shap_values": 2,
    "group_gaps": 1.5,
    "tracker_models": 1.5,
    "tracker_estimates": 0.8,
    "earlier_features": 1.2,
    "earlier_populations": 0.7,
    "season_predictions": 2,
}
