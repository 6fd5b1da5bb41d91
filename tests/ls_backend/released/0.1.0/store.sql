BEGIN TRANSACTION;
CREATE TABLE actions (
	id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	kind VARCHAR NOT NULL, 
	state VARCHAR NOT NULL, 
	name VARCHAR NOT NULL, 
	cluster INTEGER, 
	cluster_name VARCHAR NOT NULL, 
	target INTEGER, 
	scope JSON NOT NULL, 
	source JSON NOT NULL, 
	note VARCHAR NOT NULL, 
	made_at DOUBLE NOT NULL, 
	undone_at DOUBLE, 
	CONSTRAINT pk_actions PRIMARY KEY (id), 
	CONSTRAINT fk_actions_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "actions" VALUES(1,1,'promote','applied','Quit',1,'Resign',NULL,'{"spans": [], "dropped_words": [], "dropped": []}','{}','',1.79873464385659050934e+09,NULL);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0001');
CREATE TABLE clusters (
	project_id INTEGER NOT NULL, 
	id INTEGER NOT NULL, 
	last_round INTEGER NOT NULL, 
	description JSON NOT NULL, 
	CONSTRAINT pk_clusters PRIMARY KEY (project_id, id), 
	CONSTRAINT fk_clusters_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "clusters" VALUES(1,1,1,'{"id": 1, "name": "Resign", "size": 17, "triggers": {"resign": 17}, "examples": [{"before": "The head of the emergency agency ", "trigger": "resigned", "after": " amid anger at his slow response to the floods."}, {"before": "The broadcaster''s chairwoman ", "trigger": "resigned", "after": " as journalists demonstrated in the lobby against political interferen"}, {"before": "The founder of Ardent Loom ", "trigger": "resigned", "after": " on Monday, clearing the way for a takeover by its lenders."}, {"before": "Three trustees of the Harrowgill Gallery have ", "trigger": "resigned", "after": " in a dispute over an oil company''s sponsorship."}, {"before": "The prison governor ", "trigger": "resigned", "after": " on the day that the last of five escaped inmates was captured."}, {"before": "The entire board of the swimming federation ", "trigger": "resigned", "after": " on Friday over a doping cover-up."}, {"before": "The army chief ", "trigger": "resigned", "after": " and flew to a neighbouring country on the same evening."}, {"before": "The transport minister ", "trigger": "resigned", "after": " on Tuesday, conceding that she had misled parliament about the cost o"}, {"before": "Two directors ", "trigger": "resigned", "after": " from Ombrelle Cosmetics, arguing that the takeover undervalued the bu"}, {"before": "A senior adviser ", "trigger": "resigned", "after": " after leaked messages showed him mocking his own constituents."}, {"before": "The mayor of Ketterly ", "trigger": "resigned", "after": " last night, saying the job had exhausted her family."}, {"before": "The commission''s chair ", "trigger": "resigned", "after": " over delays in publishing the results of the election."}], "score": 1.7585, "shown": true, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"0": 16, "4": 1}}');
INSERT INTO "clusters" VALUES(1,2,2,'{"id": 2, "name": "Sue", "size": 4, "triggers": {"sue": 4}, "examples": [{"before": "A cyclist who was injured by a collapsing billboard has ", "trigger": "sued", "after": " the advertising firm that put it up."}, {"before": "The former finance chief, who resigned in June, is now ", "trigger": "suing", "after": " the company for her unpaid bonus."}, {"before": "Former warehouse staff are ", "trigger": "suing", "after": " Brindlecott Logistics over four years of unpaid overtime."}, {"before": "Shareholders ", "trigger": "sued", "after": " the board of Quillon Media, claiming it had botched the takeover of a"}], "score": 0.1606, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"0": 4}}');
INSERT INTO "clusters" VALUES(1,3,2,'{"id": 3, "name": "Allege", "size": 4, "triggers": {"allege": 1, "claim": 1, "argue": 1, "say": 1}, "examples": [{"before": "Opposition supporters protested outside the counting centre, ", "trigger": "alleging", "after": " that the election had been rigged."}, {"before": "Shareholders sued the board of Quillon Media, ", "trigger": "claiming", "after": " it had botched the takeover of a rival publisher."}, {"before": "Two directors resigned from Ombrelle Cosmetics, ", "trigger": "arguing", "after": " that the takeover undervalued the business."}, {"before": "The mayor of Ketterly resigned last night, ", "trigger": "saying", "after": " the job had exhausted her family."}], "score": 0.0959, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"19": 4}}');
INSERT INTO "clusters" VALUES(1,4,2,'{"id": 4, "name": "Injure", "size": 3, "triggers": {"injure": 2, "wound": 1}, "examples": [{"before": "A cyclist who was ", "trigger": "injured", "after": " by a collapsing billboard has sued the advertising firm that put it u"}, {"before": "Six shoppers were ", "trigger": "wounded", "after": " in a bombing at the covered market in Zeruvan."}, {"before": "A boiler burst at the Tessick laundry, ", "trigger": "injuring", "after": " three workers and forcing managers to close the building."}], "score": 0.0787, "shown": false, "nearest_type": "Death", "kept": 0, "deleted": 0, "codes": {"8": 1, "5": 2}}');
INSERT INTO "clusters" VALUES(1,5,2,'{"id": 5, "name": "Step", "size": 3, "triggers": {"step": 1, "march": 1, "reach": 1}, "examples": [{"before": "Two days after his arrest on bribery charges, the port director ", "trigger": "stepped", "after": " down."}, {"before": "Thousands of nurses ", "trigger": "marched", "after": " through the capital on Saturday to demand safer staffing on night war"}, {"before": "Turnout in Sunday''s election ", "trigger": "reached", "after": " 71 percent, the highest figure ever recorded in Ostrelia."}], "score": 0.0681, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"14": 3}}');
INSERT INTO "clusters" VALUES(1,6,2,'{"id": 6, "name": "Takeover", "size": 3, "triggers": {"takeover": 3}, "examples": [{"before": "Two directors resigned from Ombrelle Cosmetics, arguing that the ", "trigger": "takeover", "after": " undervalued the business."}, {"before": "The founder of Ardent Loom resigned on Monday, clearing the way for a ", "trigger": "takeover", "after": " by its lenders."}, {"before": "eholders sued the board of Quillon Media, claiming it had botched the ", "trigger": "takeover", "after": " of a rival publisher."}], "score": 0.0592, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"1": 3}}');
INSERT INTO "clusters" VALUES(1,7,2,'{"id": 7, "name": "Exhaust", "size": 3, "triggers": {"exhaust": 1, "collapse": 1, "shut": 1}, "examples": [{"before": "The mayor of Ketterly resigned last night, saying the job had ", "trigger": "exhausted", "after": " her family."}, {"before": "A cyclist who was injured by a ", "trigger": "collapsing", "after": " billboard has sued the advertising firm that put it up."}, {"before": "The last cinema in Wexcombe will ", "trigger": "shut", "after": " in April after ninety years of business."}], "score": 0.0503, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"17": 3}}');
INSERT INTO "clusters" VALUES(1,8,2,'{"id": 8, "name": "Rescue", "size": 2, "triggers": {"rescue": 2}, "examples": [{"before": "A coastguard helicopter ", "trigger": "rescued", "after": " four fishermen from a life raft off Cape Dunmarrow."}, {"before": "Volunteers in canoes ", "trigger": "rescued", "after": " eleven pensioners after a flood swept through the lower streets of Em"}], "score": 0.0497, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"3": 2}}');
INSERT INTO "clusters" VALUES(1,9,2,'{"id": 9, "name": "Cover", "size": 3, "triggers": {"cover": 2, "hide": 1}, "examples": [{"before": "Six shoppers were wounded in a bombing at the ", "trigger": "covered", "after": " market in Zeruvan."}, {"before": "Customs officers detained a lorry driver who had ", "trigger": "hidden", "after": " rare parrots behind crates of onions."}, {"before": "ire board of the swimming federation resigned on Friday over a doping ", "trigger": "cover", "after": "-up."}], "score": 0.047, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"7": 3}}');
INSERT INTO "clusters" VALUES(1,10,2,'{"id": 10, "name": "Close", "size": 3, "triggers": {"close": 3}, "examples": [{"before": "The nursing home was ", "trigger": "closed", "after": " and its manager resigned following a damning inspection."}, {"before": "Orvane Pharma acquired the laboratory in January and ", "trigger": "closed", "after": " it before the summer was out."}, {"before": "t the Tessick laundry, injuring three workers and forcing managers to ", "trigger": "close", "after": " the building."}], "score": 0.0463, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"2": 3}}');
INSERT INTO "clusters" VALUES(1,11,2,'{"id": 11, "name": "Sweep", "size": 3, "triggers": {"sweep": 1, "edge": 1, "inspection": 1}, "examples": [{"before": "Volunteers in canoes rescued eleven pensioners after a flood ", "trigger": "swept", "after": " through the lower streets of Embermouth."}, {"before": "Wheat prices ", "trigger": "edged", "after": " lower for a third week as traders anticipated a generous harvest."}, {"before": " nursing home was closed and its manager resigned following a damning ", "trigger": "inspection", "after": "."}], "score": 0.0397, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"12": 3}}');
INSERT INTO "clusters" VALUES(1,12,2,'{"id": 12, "name": "Flood", "size": 3, "triggers": {"flood": 2, "earthquake": 1}, "examples": [{"before": " the emergency agency resigned amid anger at his slow response to the ", "trigger": "floods", "after": "."}, {"before": "An ", "trigger": "earthquake", "after": " struck the Pelmari highlands overnight, killing at least forty people"}, {"before": "Volunteers in canoes rescued eleven pensioners after a ", "trigger": "flood", "after": " swept through the lower streets of Embermouth."}], "score": 0.0283, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"6": 3}}');
INSERT INTO "clusters" VALUES(1,13,2,'{"id": 13, "name": "Talk", "size": 2, "triggers": {"talk": 1, "agree": 1}, "examples": [{"before": "The foreign minister flew to Ilvarra on Monday for ", "trigger": "talks", "after": " about disputed fishing grounds."}, {"before": "Halvex Foods has ", "trigger": "agreed", "after": " to buy a family-owned biscuit maker for 340 million in cash."}], "score": 0.0295, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"10": 2}}');
INSERT INTO "clusters" VALUES(1,14,2,'{"id": 14, "name": "Show", "size": 2, "triggers": {"show": 1, "demonstrate": 1}, "examples": [{"before": "A senior adviser resigned after leaked messages ", "trigger": "showed", "after": " him mocking his own constituents."}, {"before": "The broadcaster''s chairwoman resigned as journalists ", "trigger": "demonstrated", "after": " in the lobby against political interference."}], "score": 0.027, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"18": 2}}');
INSERT INTO "clusters" VALUES(1,15,2,'{"id": 15, "name": "Sponsorship", "size": 3, "triggers": {"sponsorship": 1, "bribery": 1, "job": 1}, "examples": [{"before": "e Harrowgill Gallery have resigned in a dispute over an oil company''s ", "trigger": "sponsorship", "after": "."}, {"before": "Two days after his arrest on ", "trigger": "bribery", "after": " charges, the port director stepped down."}, {"before": "The mayor of Ketterly resigned last night, saying the ", "trigger": "job", "after": " had exhausted her family."}], "score": 0.0278, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"15": 3}}');
INSERT INTO "clusters" VALUES(1,16,2,'{"id": 16, "name": "Speak", "size": 2, "triggers": {"speak": 1, "know": 1}, "examples": [{"before": "The village lies close to the border, and most of its residents ", "trigger": "speak", "after": " both languages."}, {"before": "The composer, best ", "trigger": "known", "after": " for her children''s operas, died at home on Friday aged 94."}], "score": 0.0149, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"16": 2}}');
INSERT INTO "clusters" VALUES(1,17,2,'{"id": 17, "name": "Low", "size": 2, "triggers": {"low": 2}, "examples": [{"before": "Wheat prices edged ", "trigger": "lower", "after": " for a third week as traders anticipated a generous harvest."}, {"before": "s in canoes rescued eleven pensioners after a flood swept through the ", "trigger": "lower", "after": " streets of Embermouth."}], "score": 0.0091, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"4": 2}}');
INSERT INTO "clusters" VALUES(1,18,2,'{"id": 18, "name": "Strike", "size": 1, "triggers": {"strike": 1}, "examples": [{"before": "An earthquake ", "trigger": "struck", "after": " the Pelmari highlands overnight, killing at least forty people in the"}], "score": 0.0, "shown": false, "nearest_type": "Attack", "kept": 0, "deleted": 0, "codes": {"13": 1}}');
INSERT INTO "clusters" VALUES(1,19,2,'{"id": 19, "name": "Swim", "size": 1, "triggers": {"swim": 1}, "examples": [{"before": "The entire board of the ", "trigger": "swimming", "after": " federation resigned on Friday over a doping cover-up."}], "score": 0.0, "shown": false, "nearest_type": null, "kept": 0, "deleted": 0, "codes": {"11": 1}}');
CREATE TABLE edits (
	id INTEGER NOT NULL, 
	action_id INTEGER NOT NULL, 
	task INTEGER NOT NULL, 
	annotation INTEGER NOT NULL, 
	region VARCHAR NOT NULL, 
	"before" JSON NOT NULL, 
	"after" JSON NOT NULL, 
	state VARCHAR NOT NULL, 
	CONSTRAINT pk_edits PRIMARY KEY (id), 
	CONSTRAINT fk_edits_action_id FOREIGN KEY(action_id) REFERENCES actions (id)
);
CREATE TABLE jobs (
	id INTEGER NOT NULL, 
	studio_id INTEGER NOT NULL, 
	slot VARCHAR NOT NULL, 
	forced BOOLEAN NOT NULL, 
	cancelled BOOLEAN NOT NULL, 
	due_at DOUBLE NOT NULL, 
	failures INTEGER NOT NULL, 
	stage VARCHAR NOT NULL, 
	done INTEGER NOT NULL, 
	total INTEGER NOT NULL, 
	outcome VARCHAR NOT NULL, 
	failed BOOLEAN NOT NULL, 
	updated_at DOUBLE NOT NULL, 
	CONSTRAINT pk_jobs PRIMARY KEY (id), 
	CONSTRAINT uq_jobs_studio_id_slot UNIQUE (studio_id, slot)
);
INSERT INTO "jobs" VALUES(1,1,'waiting',0,0,1.79873464386219215392e+09,0,'',0,0,'',0,1.79873464386756420135e+09);
CREATE TABLE offers (
	id INTEGER NOT NULL, 
	project_id INTEGER NOT NULL, 
	task INTEGER NOT NULL, 
	made_at DOUBLE NOT NULL, 
	round INTEGER NOT NULL, 
	events JSON NOT NULL, 
	CONSTRAINT pk_offers PRIMARY KEY (id), 
	CONSTRAINT fk_offers_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "offers" VALUES(1,1,34,1.79873464384027981753e+09,1,'[{"start": 15, "end": 23, "type": "New type", "cluster": 1}, {"start": 28, "end": 32, "type": "Travel"}]');
INSERT INTO "offers" VALUES(2,1,29,1.79873464384028100972e+09,1,'[{"start": 66, "end": 74, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(3,1,38,1.79873464384028148655e+09,1,'[{"start": 15, "end": 23, "type": "New type", "cluster": 1}, {"start": 45, "end": 53, "type": "Arrest"}]');
INSERT INTO "offers" VALUES(4,1,33,1.79873464384028196338e+09,1,'[{"start": 22, "end": 30, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(5,1,36,1.79873464384028220177e+09,1,'[{"start": 14, "end": 22, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(6,1,35,1.79873464384028291704e+09,1,'[{"start": 44, "end": 52, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(7,1,31,1.79873464384028315544e+09,1,'[{"start": 44, "end": 52, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(8,1,40,1.79873464384028363231e+09,1,'[{"start": 23, "end": 31, "type": "New type", "cluster": 1}, {"start": 77, "end": 85, "type": "Election"}]');
INSERT INTO "offers" VALUES(9,1,27,1.79873464384028387071e+09,1,'[{"start": 33, "end": 41, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(10,1,37,1.7987346438402841091e+09,1,'[{"start": 17, "end": 25, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(11,1,32,1.79873464384028434754e+09,1,'[{"start": 20, "end": 28, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(12,1,30,1.79873464384028482437e+09,1,'[{"start": 20, "end": 28, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(13,1,26,1.7987346438402853012e+09,1,'[{"start": 46, "end": 54, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(14,1,28,1.79873464384028553964e+09,1,'[{"start": 30, "end": 38, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(15,1,39,1.79873464384028601643e+09,1,'[{"start": 29, "end": 37, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(16,1,41,1.79873464384028625487e+09,1,'[{"start": 27, "end": 35, "type": "New type", "cluster": 1}]');
INSERT INTO "offers" VALUES(17,1,34,1.79873464483424758911e+09,2,'[{"start": 15, "end": 23, "type": "Quit"}, {"start": 28, "end": 32, "type": "Travel"}]');
INSERT INTO "offers" VALUES(18,1,29,1.79873464483424925801e+09,2,'[{"start": 66, "end": 74, "type": "Quit"}]');
INSERT INTO "offers" VALUES(19,1,30,1798734644.83425,2,'[{"start": 20, "end": 28, "type": "Quit"}]');
INSERT INTO "offers" VALUES(20,1,26,1.79873464483425045011e+09,2,'[{"start": 46, "end": 54, "type": "Quit"}]');
INSERT INTO "offers" VALUES(21,1,36,1.79873464483425092694e+09,2,'[{"start": 14, "end": 22, "type": "Quit"}]');
INSERT INTO "offers" VALUES(22,1,27,1.79873464483425140377e+09,2,'[{"start": 33, "end": 41, "type": "Quit"}]');
INSERT INTO "offers" VALUES(23,1,28,1.798734644834252119e+09,2,'[{"start": 30, "end": 38, "type": "Quit"}]');
INSERT INTO "offers" VALUES(24,1,31,1.79873464483425259587e+09,2,'[{"start": 44, "end": 52, "type": "Quit"}]');
INSERT INTO "offers" VALUES(25,1,32,1.79873464483425283427e+09,2,'[{"start": 20, "end": 28, "type": "Quit"}]');
INSERT INTO "offers" VALUES(26,1,33,1.79873464483425354962e+09,2,'[{"start": 22, "end": 30, "type": "Quit"}]');
INSERT INTO "offers" VALUES(27,1,35,1.79873464483425378806e+09,2,'[{"start": 44, "end": 52, "type": "Quit"}]');
INSERT INTO "offers" VALUES(28,1,37,1.79873464483425426485e+09,2,'[{"start": 17, "end": 25, "type": "Quit"}]');
INSERT INTO "offers" VALUES(29,1,38,1.79873464483425450329e+09,2,'[{"start": 15, "end": 23, "type": "Quit"}, {"start": 45, "end": 53, "type": "Arrest"}]');
INSERT INTO "offers" VALUES(30,1,39,1.79873464483425521851e+09,2,'[{"start": 29, "end": 37, "type": "Quit"}]');
INSERT INTO "offers" VALUES(31,1,40,1.79873464483425569539e+09,2,'[{"start": 23, "end": 31, "type": "Quit"}, {"start": 77, "end": 85, "type": "Election"}]');
INSERT INTO "offers" VALUES(32,1,41,1.79873464483425617218e+09,2,'[{"start": 27, "end": 35, "type": "Quit"}]');
CREATE TABLE projects (
	id INTEGER NOT NULL, 
	studio_id INTEGER NOT NULL, 
	created BIGINT NOT NULL, 
	title VARCHAR NOT NULL, 
	label_config VARCHAR NOT NULL, 
	published INTEGER, 
	queue JSON NOT NULL, 
	held JSON, 
	needs_approval BOOLEAN NOT NULL, 
	CONSTRAINT pk_projects PRIMARY KEY (id), 
	CONSTRAINT uq_projects_studio_id_created UNIQUE (studio_id, created)
);
INSERT INTO "projects" VALUES(1,1,1000,'Stand-in','<View>
  <Labels name="trigger" toName="text">
    <Label value="Arrest" background="#e5484d"/>
    <Label value="Attack" background="#3e63dd"/>
    <Label value="Death" background="#f76b15"/>
    <Label value="Election" background="#30a46c"/>
    <Label value="Travel" background="#8e4ec6"/>
    <Label value="New type" background="#9aa5b1"/>
    <Label value="Quit" background="#00a2c7"/>
  </Labels>
  <Style>.lsf-htx-richtext { font-size: 18px; line-height: 2.1; }</Style>
  <Text name="text" value="$text" showLabels="true"/>
  <View visibleWhen="region-selected" whenTagName="trigger" whenLabelValue="New type">
    <Header value="Should this be a type? Name it, and similar mentions follow." size="5"/>
    <TextArea name="eventscout_name" toName="text" perRegion="true"
      maxSubmissions="1" editable="true" rows="1" placeholder="A name (optional)"/>
  </View>
</View>',2,'[34, 29, 30, 26, 36, 27, 28, 31, 32, 33, 35, 37, 38, 39, 41, 40]',NULL,0);
CREATE TABLE rounds (
	project_id INTEGER NOT NULL, 
	number INTEGER NOT NULL, 
	finished_at DOUBLE NOT NULL, 
	fingerprint VARCHAR NOT NULL, 
	schema VARCHAR NOT NULL, 
	withheld JSON, 
	figures JSON NOT NULL, 
	CONSTRAINT pk_rounds PRIMARY KEY (project_id, number), 
	CONSTRAINT fk_rounds_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "rounds" VALUES(1,1,1798734643.78877,'9c9ec3638c104dff87d8c59743707f87','8d7d9f5fc77a1c20381d5f10d8ddbc1c',NULL,'{"identification": {"right": 3, "predicted": 3, "gold": 3}, "classification": {"right": 3, "predicted": 3, "gold": 3}, "by_type": {"Election": {"right": 2, "predicted": 2, "gold": 2}, "Travel": {"right": 1, "predicted": 1, "gold": 1}}, "annotated": 25, "tasks": 41}');
INSERT INTO "rounds" VALUES(1,2,1.79873464477283120151e+09,'e2dd97d5e9dce8125724373920b96cc7','daad61ce1dd0ce46a25f34c838aa543d',NULL,'{"identification": {"right": 3, "predicted": 3, "gold": 3}, "classification": {"right": 3, "predicted": 3, "gold": 3}, "by_type": {"Election": {"right": 2, "predicted": 2, "gold": 2}, "Travel": {"right": 1, "predicted": 1, "gold": 1}}, "annotated": 25, "tasks": 41}');
CREATE TABLE seen_types (
	project_id INTEGER NOT NULL, 
	name VARCHAR NOT NULL, 
	since DOUBLE NOT NULL, 
	CONSTRAINT pk_seen_types PRIMARY KEY (project_id, name), 
	CONSTRAINT fk_seen_types_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "seen_types" VALUES(1,'Arrest',0.0);
INSERT INTO "seen_types" VALUES(1,'Death',0.0);
INSERT INTO "seen_types" VALUES(1,'Attack',0.0);
INSERT INTO "seen_types" VALUES(1,'Travel',0.0);
INSERT INTO "seen_types" VALUES(1,'New type',0.0);
INSERT INTO "seen_types" VALUES(1,'Election',0.0);
INSERT INTO "seen_types" VALUES(1,'Quit',1000.0);
CREATE TABLE starts (
	project_id INTEGER NOT NULL, 
	annotation INTEGER NOT NULL, 
	round INTEGER, 
	events JSON NOT NULL, 
	CONSTRAINT pk_starts PRIMARY KEY (project_id, annotation), 
	CONSTRAINT fk_starts_project_id FOREIGN KEY(project_id) REFERENCES projects (id)
);
INSERT INTO "starts" VALUES(1,1,NULL,'[]');
INSERT INTO "starts" VALUES(1,2,NULL,'[]');
INSERT INTO "starts" VALUES(1,3,NULL,'[]');
INSERT INTO "starts" VALUES(1,4,NULL,'[]');
INSERT INTO "starts" VALUES(1,5,NULL,'[]');
INSERT INTO "starts" VALUES(1,6,NULL,'[]');
INSERT INTO "starts" VALUES(1,7,NULL,'[]');
INSERT INTO "starts" VALUES(1,8,NULL,'[]');
INSERT INTO "starts" VALUES(1,9,NULL,'[]');
INSERT INTO "starts" VALUES(1,10,NULL,'[]');
INSERT INTO "starts" VALUES(1,11,NULL,'[]');
INSERT INTO "starts" VALUES(1,12,NULL,'[]');
INSERT INTO "starts" VALUES(1,13,NULL,'[]');
INSERT INTO "starts" VALUES(1,14,NULL,'[]');
INSERT INTO "starts" VALUES(1,15,NULL,'[]');
INSERT INTO "starts" VALUES(1,16,NULL,'[]');
INSERT INTO "starts" VALUES(1,17,NULL,'[]');
INSERT INTO "starts" VALUES(1,18,NULL,'[]');
INSERT INTO "starts" VALUES(1,19,NULL,'[]');
INSERT INTO "starts" VALUES(1,20,NULL,'[]');
INSERT INTO "starts" VALUES(1,21,NULL,'[]');
INSERT INTO "starts" VALUES(1,22,NULL,'[]');
INSERT INTO "starts" VALUES(1,23,NULL,'[]');
INSERT INTO "starts" VALUES(1,24,NULL,'[]');
INSERT INTO "starts" VALUES(1,25,NULL,'[]');
CREATE TABLE verdicts (
	id INTEGER NOT NULL, 
	action_id INTEGER NOT NULL, 
	task INTEGER NOT NULL, 
	start INTEGER NOT NULL, 
	"end" INTEGER NOT NULL, 
	words VARCHAR NOT NULL, 
	type VARCHAR NOT NULL, 
	confirmed BOOLEAN NOT NULL, 
	accepted BOOLEAN NOT NULL, 
	cluster INTEGER, 
	CONSTRAINT pk_verdicts PRIMARY KEY (id), 
	CONSTRAINT fk_verdicts_action_id FOREIGN KEY(action_id) REFERENCES actions (id)
);
INSERT INTO "verdicts" VALUES(1,1,27,33,41,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(2,1,39,29,37,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(3,1,41,27,35,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(4,1,26,46,54,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(5,1,30,20,28,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(6,1,31,44,52,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(7,1,34,15,23,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(8,1,4,23,31,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(9,1,36,14,22,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(10,1,37,17,25,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(11,1,33,22,30,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(12,1,40,23,31,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(13,1,38,15,23,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(14,1,35,44,52,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(15,1,32,20,28,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(16,1,28,30,38,'resigned','Quit',1,1,NULL);
INSERT INTO "verdicts" VALUES(17,1,29,66,74,'resigned','Quit',1,1,NULL);
CREATE INDEX ix_actions_project_id ON actions (project_id);
CREATE INDEX ix_offers_project_id_task ON offers (project_id, task);
CREATE INDEX ix_edits_action_id ON edits (action_id);
CREATE INDEX ix_verdicts_action_id ON verdicts (action_id);
COMMIT;
