mod adt;
mod documents;
mod syntax;
