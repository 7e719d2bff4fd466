//! Behaviour through the public API and the real binary. One test binary, so that it is linked once.

mod support;

mod bad_input;
mod bodies;
mod broker_clients;
mod broker_observer;
mod broker_protocol;
mod broker_socket;
mod broker_windows;
mod caps;
mod cli_assert;
mod cli_launch;
mod cli_record;
mod edges;
mod embedding;
mod extension;
mod feed;
mod host;
mod journal;
mod losses;
mod mobile;
mod mobile_cli;
mod mobile_evaluate;
mod new_targets;
mod recipe_core;
mod recipe_network;
mod recipe_refusals;
mod recipe_stops;
mod recipe_templates;
mod recipe_ui;
mod requests;
mod schema;
mod secrets;
mod unavailable;
mod unseen_requests;
mod windows;
