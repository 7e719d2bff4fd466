//! What is read of bodies and socket messages, and the search for canaries.

mod bodies;
mod canary_search;
mod canary_surfaces;
mod forms;
mod large_bodies;
mod later_canaries;
mod socket_messages;
mod type_search;
mod typed;
mod unload_bodies;
mod uploads;
