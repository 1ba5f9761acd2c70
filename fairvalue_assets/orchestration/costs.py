"""What the costliest steps take, in seconds on two cores for six leagues. Only their proportions matter.

A run takes the cheapest step that it can next. Its second process takes these, in this order.
"""

COSTS = {
    "club_ratings": 0.7,
    "cv_models_enriched": 3,
    "cv_models_context": 4.5,
    "cv_models_performance": 3.2,
    "model_decay": 2,
    "tier_classifiers": 1,
    "error_models": 1.5,
    "served_models": 2.5,
    "shap_values": 2,
    "counterfactuals": 2,
    "counterfactual_comparison": 0.7,
    "unseen_club_errors": 4,  # late, as the report is drawn meanwhile
    "group_gaps": 1.5,
    "tracker_models": 1.5,
    "tracker_estimates": 0.8,
    "earlier_features": 1.2,
    "earlier_populations": 0.7,
    "season_predictions": 1.8,
}
