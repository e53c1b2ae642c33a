# A skill of the Skill Space.
uint32 id
string name
string description
string kind            # Such as pick, pick_place or taught.
string scene           # Scene, kit and actions are empty for a taught skill.
string kit
string[] actions
float64 success_rate
uint64 episodes        # How many success_rate was measured on. With none, it means nothing.
uint64 steps           # Of training.
uint32[] sources
