# Thin wrappers round the `wardrisk` command: make run STUDY=cdiff ARGS='source=tables source.path=/data/extract'

WARDRISK ?= wardrisk
OVERRIDES = $(if $(STUDY),study=$(STUDY)) $(ARGS)

.DEFAULT_GOAL := help
.PHONY: help demo simulate run prepare tune train report grid promote threshold score monitor validate reproduce ui serve

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
	@echo "Name a study with STUDY=cdiff, and pass other settings with ARGS='key=value ...'."

demo: ## Run the studies on a synthetic hospital, from records to two morning lists
simulate: ## Write a synthetic hospital as input tables: ARGS=out=DIR
run: ## Run a study's whole pipeline
prepare: ## Run it up to the cohort, split and features
tune: ## Run it up to tuning
train: ## Run it up to the fitted models and their metrics
report: ## Run it up to the report
grid: ## Run the factorial experiment over repeated random splits
promote: ## Make the study's best model its champion
threshold: ## Change the champion's threshold: ARGS=alerts_a_day=3
score: ## List who is at risk now, and why: ARGS=out=FILE
monitor: ## Check the champion for drift and loss of performance
validate: ## Judge the champion on other data
reproduce: ## Fetch the champion's data by its hashes, and retrain it
ui: ## Start the MLflow UI on loopback
serve: ## Serve the champion on loopback

demo simulate run prepare tune train report grid promote threshold score monitor validate reproduce ui serve: $(SETUP)
	@$(WARDRISK) $@ $(OVERRIDES)
