//! Rules that the project keeps: its layers, its schemas, and what earlier releases promised.

mod layers;
mod links;
mod reference;
mod released_files;
mod schema;
mod test_server;
