# Each target calls the `wardrisk` command: make run STUDY=cdiff ARGS='source=tables source.path=/data/extract'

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
prepare: ## Run a study up to the cohort, split and features
tune: ## Run a study up to tuning
train: ## Run a study up to the fitted models and their metrics
report: ## Run a study up to the report
grid: ## Compare 80 Bayesian networks over random splits, as in the ulcer paper
promote: ## Make the study's best model its champion, which scores the wards
threshold: ## Change the champion's threshold: ARGS=alerts_a_day=3
score: ## List who is at risk now, and why: ARGS=out=FILE
monitor: ## Check the champion for drift and loss of performance
validate: ## Judge the champion on other data
reproduce: ## Fetch the champion's data by its hashes, and retrain it
ui: ## Start the MLflow UI, for this machine only
serve: ## Serve the champion over HTTP, to this machine only

demo simulate run prepare tune train report grid promote threshold score monitor validate reproduce ui serve: $(SETUP)
	@$(WARDRISK) $@ $(OVERRIDES)
