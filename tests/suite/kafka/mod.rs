mod dead_letters;
mod delivery;
mod operation;
mod risk;
mod stage;
