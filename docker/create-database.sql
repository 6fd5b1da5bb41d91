-- Eventscout has a role and a database of its own, beside Label Studio's.
\getenv password EVENTSCOUT_DATABASE_PASSWORD
CREATE ROLE eventscout LOGIN PASSWORD :'password';
CREATE DATABASE eventscout OWNER eventscout;
