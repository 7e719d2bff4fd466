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
mod typed_elsewhere;
mod typed_words;
mod unload_bodies;
mod uploads;
