"""HIL-SERL: SAC from pixels, with demonstrations and interventions."""
