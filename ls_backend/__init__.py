"""The application: Label Studio protocol and client, store, rounds, jobs and commands."""
