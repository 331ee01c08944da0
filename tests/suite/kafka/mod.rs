mod dead_letters;
mod delivery;
mod formats;
mod operation;
mod risk;
mod stage;
