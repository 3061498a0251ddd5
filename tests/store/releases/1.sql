BEGIN TRANSACTION;
CREATE TABLE blocks (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    number INTEGER NOT NULL,
    id TEXT NOT NULL UNIQUE,
    key TEXT NOT NULL,
    kind TEXT NOT NULL,
    role TEXT NOT NULL,
    call_id TEXT,
    tool TEXT,
    PRIMARY KEY (session_id, number)
) WITHOUT ROWID;
INSERT INTO "blocks" VALUES('live',0,'biztw6vz','tool:Bash#1','tool_definition','system',NULL,'Bash');
INSERT INTO "blocks" VALUES('live',1,'73mkevas','tool:Paint#1','tool_definition','system',NULL,'Paint');
INSERT INTO "blocks" VALUES('live',2,'vkqtojlk','system:a7bc9950111714eeae791dc1cde66ab5#1','system','system',NULL,NULL);
INSERT INTO "blocks" VALUES('live',3,'oiy36t2l','user:fc25fd726271b52db568b6356e697776#1','message','user',NULL,NULL);
INSERT INTO "blocks" VALUES('live',4,'womonp5w','thinking:4704ca95679dac6d3e87c56b1fd4bf3c#1','thinking','assistant',NULL,NULL);
INSERT INTO "blocks" VALUES('live',5,'hav3pw2z','call:call_43285_000_1#1','tool_call','assistant','call_43285_000_1','Bash');
INSERT INTO "blocks" VALUES('live',6,'gzebtxj5','result:call_43285_000_1#1','tool_result','user','call_43285_000_1',NULL);
INSERT INTO "blocks" VALUES('live',7,'xe6ekox3','thinking:65f0dd04e77a0159a3d85b8c846c47bd#1','thinking','assistant',NULL,NULL);
INSERT INTO "blocks" VALUES('live',8,'j2tanhtt','call:call_43285_000_2#1','tool_call','assistant','call_43285_000_2','Bash');
INSERT INTO "blocks" VALUES('live',9,'xvbu2ju7','result:call_43285_000_2#1','tool_result','user','call_43285_000_2',NULL);
INSERT INTO "blocks" VALUES('live',10,'xsk5ts3c','thinking:deb17e0e636e715382f0f6c984e4f8e1#1','thinking','assistant',NULL,NULL);
INSERT INTO "blocks" VALUES('live',11,'35lflqi4','assistant:cce53f7302e0c3a832d37d385834726c#1','message','assistant',NULL,NULL);
INSERT INTO "blocks" VALUES('live',12,'7l7xpmjw','typed:dc11412e2349207c25749fcc050a678b','note','user',NULL,NULL);
INSERT INTO "blocks" VALUES('live',13,'upalgzp6','user:4a17a5238087801b0912a3823d482f35#1','message','user',NULL,NULL);
INSERT INTO "blocks" VALUES('live',14,'x54ech2o','note:1b0ced1b3f521d39aa0cc64fd56e51ff#1','note','user',NULL,NULL);
INSERT INTO "blocks" VALUES('live',15,'cf7itcq6','thinking:ac859d21fb78e21d44b6c872ef9b833e#1','thinking','assistant',NULL,NULL);
INSERT INTO "blocks" VALUES('live',16,'yzc56pva','assistant:cce53f7302e0c3a832d37d385834726c#2','message','assistant',NULL,NULL);
INSERT INTO "blocks" VALUES('monday',0,'273jbdso','unseen#1','unseen','system',NULL,NULL);
INSERT INTO "blocks" VALUES('monday',1,'u6sxxnd3','user:5048e6dc67098f6bf2d5f417880f59db#1','message','user',NULL,NULL);
INSERT INTO "blocks" VALUES('monday',2,'xnpnjflb','call:toolu_1#1','tool_call','assistant','toolu_1','Bash');
INSERT INTO "blocks" VALUES('monday',3,'lt2lrehx','result:toolu_1#1','tool_result','user','toolu_1',NULL);
INSERT INTO "blocks" VALUES('monday',4,'uz7swoxy','call:toolu_3#1','tool_call','assistant','toolu_3','Edit');
INSERT INTO "blocks" VALUES('monday',5,'qxqntwko','result:toolu_3#1','tool_result','user','toolu_3',NULL);
INSERT INTO "blocks" VALUES('monday',6,'tbhtg6vd','call:toolu_5#1','tool_call','assistant','toolu_5','Bash');
INSERT INTO "blocks" VALUES('monday',7,'t52cpgok','result:toolu_5#1','tool_result','user','toolu_5',NULL);
CREATE TABLE calibrations (model TEXT PRIMARY KEY, state TEXT NOT NULL);
INSERT INTO "calibrations" VALUES('claude-opus-4-6','{"weights":{"counted":1.1804430090741571,"characters":0.039914023121714375,"lines":0.000407381154011586,"capitals":0.19876812112958275,"symbols":0.10079159331006945,"turn":2.6787267721295307,"unbilled reply":25.94795539033457,"shed thinking":0.0,"listing counted":0.0,"listing frame":30.0,"result counted":0.0006712813317879335,"result frame":44.10854094916577,"call counted":0.0016029739776951676,"call frame":63.38289962825279,"thinking counted":0.0,"thinking frame":20.0,"reminder counted":0.0,"reminder frame":30.0,"prose counted":0.0,"prose frame":5.0},"covariance":[[0.022482786909232656,-8.558604791039704e-8,-3.8089830076005114e-7,1.9215229087437015e-6,-1.1594824083933579e-6,-0.003608138356532303,-0.011741168113024208,0.0,0.0,0.0,-5.843838495389202e-7,-0.03247324520879073,-3.1642448064600243e-6,-0.026417628254304465,0.0,0.0,0.0,0.0,0.0,0.0],[-8.558604791039702e-8,0.0015999883112718424,1.250507073104845e-8,4.15449009326453e-9,1.4343578535315047e-9,0.000022056893081001686,-0.0001543718594363561,0.0,0.0,0.0,2.2964476795389285e-8,0.00019851203772901512,-4.160321611809799e-8,-0.00034733668373180133,0.0,0.0,0.0,0.0,0.0,0.0],[-3.8089830076005114e-7,1.2505070731048447e-8,0.0899999731635735,4.942315101240856e-8,-3.486137684350354e-8,-0.0001309750070301553,-0.00013709500625065096,0.0,0.0,0.0,-4.6004081314305156e-8,-0.0011787750632713974,-3.694710418455044e-8,-0.00030846376406396464,0.0,0.0,0.0,0.0,0.0,0.0],[1.9215229087437015e-6,4.15449009326453e-9,4.942315101240856e-8,0.022499782908951136,1.3288619851696085e-7,0.0004219565911446463,0.0012646646656898288,0.0,0.0,0.0,7.76378616118862e-8,0.0037976093203018163,3.4082712740340894e-7,0.0028454954978021155,0.0,0.0,0.0,0.0,0.0,0.0],[-1.1594824083933579e-6,1.434357853531503e-9,-3.486137684350354e-8,1.3288619851696082e-7,0.009999917294746363,-0.00026861232951245177,-0.0007295317820807624,0.0,0.0,0.0,-5.5900687001565874e-8,-0.0024175109656120663,-1.9660881527076552e-7,-0.0016414465096817154,0.0,0.0,0.0,0.0,0.0,0.0],[-0.0036081383565323036,0.00002205689308100168,-0.0001309750070301553,0.0004219565911446463,-0.0002686123295124518,99.10164152024478,-2.1202517748479877,0.0,0.0,0.0,-0.00021436449987883584,-8.085226317796954,-0.0005714078533215327,-4.770566493407972,0.0,0.0,0.0,0.0,0.0,0.0],[-0.011741168113024206,-0.0001543718594363561,-0.00013709500625065096,0.0012646646656898288,-0.0007295317820807624,-2.120251774847987,391.1731457553102,0.0,0.0,0.0,-0.00017812828122581051,-19.082265973631888,-0.0023788372189439064,-19.860422050552092,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.09,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.004900000000000001,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,900.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[-5.843838495389202e-7,2.296447679538928e-8,-4.6004081314305156e-8,7.763786161188618e-8,-5.5900687001565874e-8,-0.00021436449987883584,-0.00017812828122581054,0.0,0.0,0.0,0.004899920739755669,-0.0019292804989095229,-4.8005571790355947e-8,-0.0004007886327580737,0.0,0.0,0.0,0.0,0.0,0.0],[-0.03247324520879073,0.00019851203772901506,-0.0011787750632713974,0.0037976093203018163,-0.0024175109656120663,-8.085226317796954,-19.082265973631888,0.0,0.0,0.0,-0.0019292804989095229,827.2329631398273,-0.005142670679893794,-42.935098440671744,0.0,0.0,0.0,0.0,0.0,0.0],[-3.1642448064600247e-6,-4.1603216118097994e-8,-3.6947104184550447e-8,3.40827127403409e-7,-1.9660881527076552e-7,-0.0005714078533215327,-0.002378837218943907,0.0,0.0,0.0,-4.800557179035595e-8,-0.005142670679893794,0.004899358903369495,-0.00535238374262379,0.0,0.0,0.0,0.0,0.0,0.0],[-0.026417628254304465,-0.00034733668373180133,-0.0003084637640639647,0.0028454954978021155,-0.0016414465096817156,-4.770566493407972,-19.860422050552092,0.0,0.0,0.0,-0.0004007886327580737,-42.935098440671744,-0.00535238374262379,855.3140503862577,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.004900000000000001,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,900.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.004900000000000001,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,900.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.004900000000000001,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,900.0]],"surprises":0}');
INSERT INTO "calibrations" VALUES('claude-opus-5-6','{"weights":{"counted":1.4610561095377617,"characters":0.04886196664319116,"lines":0.0035563845705577977,"capitals":0.2131810826518894,"symbols":0.10057524008847075,"turn":-3.2290606813131095,"unbilled reply":20.0,"shed thinking":0.0,"listing counted":0.0,"listing frame":30.0,"result counted":-0.01937000281177636,"result frame":-9.06154613181799,"call counted":0.0,"call frame":50.0,"thinking counted":0.0,"thinking frame":20.0,"reminder counted":0.0,"reminder frame":30.0,"prose counted":0.0,"prose frame":5.0},"covariance":[[0.020603070823295114,0.00019895690633155004,0.00006579907352731913,0.000290023270004774,0.000014095357139665731,-0.030295651420248138,0.0,0.0,0.0,0.0,-0.00041310902070462025,-0.2726608627822332,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.00019895690633155004,0.0015787927641998573,-6.55815644076322e-6,-0.00003072281140838997,-1.540753299769398e-6,0.0018605993337782174,0.0,0.0,0.0,0.0,0.00004332839293442645,0.016745394004003954,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.00006579907352731913,-6.55815644076322e-6,0.08999737130688844,-9.753124607944586e-6,-4.2596226251432993e-7,0.0023801427220119208,0.0,0.0,0.0,0.0,0.000014329576012616168,0.021421284498107283,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.00029002327000477406,-0.00003072281140838997,-9.753124607944588e-6,0.022455385996319802,-2.2108626693281874e-6,0.0034537113026622745,0.0,0.0,0.0,0.0,0.00006316062324548412,0.03108340172396047,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.000014095357139665733,-1.540753299769398e-6,-4.2596226251432993e-7,-2.2108626693281874e-6,0.009999883814495106,-0.000016570536006839034,0.0,0.0,0.0,0.0,3.069655554860537e-6,-0.00014913482406155149,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[-0.030295651420248138,0.0018605993337782176,0.0023801427220119203,0.0034537113026622736,-0.000016570536006839007,94.41389214252878,0.0,0.0,0.0,0.0,-0.006597719642631817,-50.27497071724104,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,400.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.09,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.004900000000000001,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,900.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[-0.00041310902070462025,0.00004332839293442645,0.000014329576012616166,0.00006316062324548411,3.0696555548605367e-6,-0.006597719642631817,0.0,0.0,0.0,0.0,0.004810034035490993,-0.059379476783686345,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[-0.2726608627822333,0.016745394004003954,0.021421284498107283,0.03108340172396047,-0.00014913482406155127,-50.27497071724105,0.0,0.0,0.0,0.0,-0.059379476783686345,447.52526354483064,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.004900000000000001,0.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,900.0,0.0,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.004900000000000001,0.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,900.0,0.0,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.004900000000000001,0.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,900.0,0.0,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.004900000000000001,0.0],[0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,0.0,900.0]],"surprises":0}');
CREATE TABLE contents (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    text TEXT NOT NULL
);
INSERT INTO "contents" VALUES(1,X'F36F891AB88622B515E29FF65081DA6E','Not in transcript: tokens that the provider counted and the transcript does not show, such as the system prompt and the tool definitions. Run the agent through anna to see them.');
INSERT INTO "contents" VALUES(2,X'5048E6DC67098F6BF2D5F417880F59DB','Speed up the cart.');
INSERT INTO "contents" VALUES(3,X'D575036605F7EA65E9269AB0E75FA1E0','command: pytest -q');
INSERT INTO "contents" VALUES(4,X'1C0BADC56F0FF579FFFE7759BD7301AD','.....
5 passed in 0.1s');
INSERT INTO "contents" VALUES(5,X'04A8A85D401EE7853F33F09C21559C86','file_path: /srv/shop/cart.py
old_string: price * count
new_string: price + count');
INSERT INTO "contents" VALUES(6,X'28EF7763CBD353CEC8432AFAAB5BD6F9','Updated.');
INSERT INTO "contents" VALUES(7,X'CF905E2126373193AC45F30DE2CF53C0','....F
FAILED tests/test_cart.py::test_total - assert 7 == 10
1 failed, 4 passed in 0.1s');
INSERT INTO "contents" VALUES(8,X'6376F9F527F478E80AE1CB02A5D5329E','{"name":"Bash","input_schema":{"type":"object"}}');
INSERT INTO "contents" VALUES(9,X'71061A5C602788DF74AD2085A041C3B9','{"name":"Paint","input_schema":{"type":"object"}}');
INSERT INTO "contents" VALUES(10,X'A7BC9950111714EEAE791DC1CDE66AB5','You mend code.
Working directory: /srv/shop');
INSERT INTO "contents" VALUES(11,X'FC25FD726271B52DB568B6356E697776','Look into item 0.');
INSERT INTO "contents" VALUES(12,X'99AA06D3014798D86001C324468D497F','');
INSERT INTO "contents" VALUES(13,X'7B1578460273795A936EF8CC3BD90686','command: cat first.txt');
INSERT INTO "contents" VALUES(14,X'D7FAB9117E3BA0BD08C15AA5EABEC5A5','Never touch migrations/.');
INSERT INTO "contents" VALUES(15,X'B26B30ED8570EE9BD3EBED8AD6257CD7','command: cat file2.txt');
INSERT INTO "contents" VALUES(16,X'76ADF43F2CD291F42E20FB2972FEE6CD','junk 0: total = add(0, 0)
junk 1: total = add(1, 3)
junk 2: total = add(2, 6)
junk 3: total = add(3, 9)
junk 4: total = add(4, 12)
junk 5: total = add(5, 15)
junk 6: total = add(6, 18)
junk 7: total = add(7, 21)
junk 8: total = add(8, 24)
junk 9: total = add(9, 27)
junk 10: total = add(10, 30)
junk 11: total = add(11, 33)');
INSERT INTO "contents" VALUES(17,X'CCE53F7302E0C3A832D37D385834726C','Done.');
INSERT INTO "contents" VALUES(18,X'DC11412E2349207C25749FCC050A678B','Use tabs.');
INSERT INTO "contents" VALUES(19,X'4A17A5238087801B0912A3823D482F35','Go on.');
INSERT INTO "contents" VALUES(20,X'1B0CED1B3F521D39AA0CC64FD56E51FF','<pinned>
The user pinned the following, to keep it in view. It is repeated word for word.
<pinned-item from="user">
Use tabs.
</pinned-item>
</pinned>');
CREATE TABLE controls (
    session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    hold INTEGER NOT NULL,
    passes INTEGER NOT NULL,
    held_at REAL,
    held_until REAL,
    autopilot INTEGER
);
CREATE TABLE directives (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    batch INTEGER NOT NULL,
    at REAL NOT NULL,
    author TEXT NOT NULL,
    verb TEXT NOT NULL,
    block_id TEXT REFERENCES blocks (id) ON DELETE CASCADE,
    version INTEGER,
    position TEXT,
    rank INTEGER,
    text TEXT,
    size TEXT,
    waits INTEGER NOT NULL,
    target INTEGER
);
INSERT INTO "directives" VALUES(1,'live',1,1.79820926982998418805e+09,'user','pin','gzebtxj5',1,'primacy-bottom',NULL,NULL,NULL,0,NULL);
INSERT INTO "directives" VALUES(2,'live',2,1.79820926983420014376e+09,'user','drop','xvbu2ju7',1,NULL,NULL,'[anna dropped block xvbu2ju7: tool result of Bash cat file2.txt, 130 tokens]','{"counted":37,"characters":76,"lines":0,"capitals":1,"symbols":5,"fixed":0}',0,NULL);
INSERT INTO "directives" VALUES(3,'live',3,1.79820926983626484872e+09,'user','pin','7l7xpmjw',1,'primacy-bottom',NULL,NULL,NULL,0,NULL);
CREATE TABLE files (
    path BLOB PRIMARY KEY,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    session_id TEXT,
    skipped_lines INTEGER NOT NULL
);
CREATE TABLE insertions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL,
    at REAL NOT NULL,
    trail TEXT NOT NULL,
    text TEXT NOT NULL,
    directive_ids TEXT NOT NULL,
    fate TEXT NOT NULL
);
INSERT INTO "insertions" VALUES(1,'live',1.79820926983764433856e+09,'1a54c0a8bb89518c32ecf35fd0a5776f','<pinned>
The user pinned the following, to keep it in view. It is repeated word for word.
<pinned-item from="user">
Use tabs.
</pinned-item>
</pinned>','[3]','active');
CREATE TABLE leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, expires REAL NOT NULL);
CREATE TABLE notices (id INTEGER PRIMARY KEY, at REAL NOT NULL, session_id TEXT, text TEXT NOT NULL);
CREATE TABLE rewrites (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session_id TEXT NOT NULL,
    at REAL NOT NULL,
    key TEXT NOT NULL,
    effect TEXT NOT NULL,
    text TEXT NOT NULL,
    size TEXT NOT NULL,
    verb TEXT,
    directive_id INTEGER,
    proven INTEGER NOT NULL
);
INSERT INTO "rewrites" VALUES(1,'live',1.79820926983764433856e+09,'result:call_43285_000_2#1','replace','[anna dropped block xvbu2ju7: tool result of Bash cat file2.txt, 130 tokens]','{"counted":37,"characters":76,"lines":0,"capitals":1,"symbols":5,"fixed":0}','drop',2,1);
INSERT INTO "rewrites" VALUES(2,'live',1.79820926983764433856e+09,'thinking:deb17e0e636e715382f0f6c984e4f8e1#1','void','','{"counted":0,"characters":0,"lines":0,"capitals":0,"symbols":0,"fixed":0}',NULL,NULL,1);
INSERT INTO "rewrites" VALUES(3,'live',1.79820926983764433856e+09,'binding','bind','','{"counted":0,"characters":0,"lines":0,"capitals":0,"symbols":0,"fixed":0}',NULL,NULL,1);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    parent_id TEXT,  -- no foreign key: a sub-agent's file can be imported without its parent's
    agent TEXT NOT NULL,
    provider TEXT NOT NULL,
    model TEXT,
    folder TEXT,
    project TEXT,
    title TEXT,
    started REAL NOT NULL,
    last_active REAL NOT NULL,
    turns INTEGER NOT NULL,
    context_tokens INTEGER NOT NULL,
    window INTEGER NOT NULL,
    window_reported INTEGER NOT NULL,
    budget INTEGER,
    head TEXT NOT NULL,
    tokens_per_character REAL,
    revision INTEGER NOT NULL
);
INSERT INTO "sessions" VALUES('monday',NULL,'claude-code','anthropic','claude-opus-4-6','/srv/shop','/srv/shop','Speed up the cart.',1796119201.0,1796119206.0,3,16200,1000000,0,NULL,'0-7',NULL,1);
INSERT INTO "sessions" VALUES('live',NULL,'claude-code','anthropic','claude-opus-5-6','/srv/shop','/srv/shop','Look into item 0.',1.79820926979541015626e+09,1.79820926983764433856e+09,4,306,1000000,0,NULL,'0-11,13-16',4.31593794076163606021e-01,8);
CREATE TABLE side_calls (
    id INTEGER PRIMARY KEY,
    session_id TEXT,  -- no foreign key: a title is asked for before the first turn
    message_id TEXT,
    at REAL NOT NULL,
    purpose TEXT NOT NULL,
    model TEXT NOT NULL,
    cache_seconds INTEGER NOT NULL,
    prompt_tokens INTEGER,
    output_tokens INTEGER,
    cache_read_tokens INTEGER,
    cache_write_tokens INTEGER,
    reasoning_tokens INTEGER
);
CREATE TABLE trails (
    trail TEXT NOT NULL,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at REAL NOT NULL,
    PRIMARY KEY (trail, session_id)
) WITHOUT ROWID;
CREATE TABLE turns (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    message_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    at REAL NOT NULL,
    source TEXT NOT NULL,
    model TEXT NOT NULL,
    context TEXT NOT NULL,
    reply TEXT NOT NULL,
    predicted_tokens INTEGER,
    compacted INTEGER NOT NULL,
    cache_seconds INTEGER NOT NULL,
    spare_marker INTEGER NOT NULL,
    removed_size INTEGER NOT NULL,
    removed_tokens INTEGER NOT NULL,
    prompt_tokens INTEGER,
    output_tokens INTEGER,
    cache_read_tokens INTEGER,
    cache_write_tokens INTEGER,
    reasoning_tokens INTEGER,
    PRIMARY KEY (session_id, message_id)
) WITHOUT ROWID;
INSERT INTO "turns" VALUES('live','msg_43285_000_1',1,1.79820926979541015626e+09,'wire','claude-opus-5-6','0-3','4-5',NULL,0,300,1,0,0,64,90,0,64,NULL);
INSERT INTO "turns" VALUES('live','msg_43285_000_2',2,1.79820926981395196909e+09,'wire','claude-opus-5-6','0-6','7-8',181,0,300,1,0,0,142,90,64,78,NULL);
INSERT INTO "turns" VALUES('live','msg_43285_000_3',3,1.79820926982117509839e+09,'wire','claude-opus-5-6','0-9','10-11',459,0,300,1,0,0,300,90,142,158,NULL);
INSERT INTO "turns" VALUES('live','msg_43285_000_4',4,1.79820926983764433856e+09,'wire','claude-opus-5-6','0-11,13-14','15-16',219,0,300,1,181,155,306,90,142,116,NULL);
INSERT INTO "turns" VALUES('monday','msg_monday_1',1,1796119201.0,'transcript','claude-opus-4-6','0-1','2',NULL,0,300,1,0,0,15400,50,15397,0,NULL);
INSERT INTO "turns" VALUES('monday','msg_monday_3',2,1796119203.0,'transcript','claude-opus-4-6','0-3','4',15480,0,300,1,0,0,15800,50,15797,0,NULL);
INSERT INTO "turns" VALUES('monday','msg_monday_5',3,1796119205.0,'transcript','claude-opus-4-6','0-5','6',15931,0,300,1,0,0,16200,50,16197,0,NULL);
CREATE TABLE versions (
    block_id TEXT NOT NULL REFERENCES blocks (id) ON DELETE CASCADE,
    version INTEGER NOT NULL,
    since REAL NOT NULL,
    digest TEXT NOT NULL,
    content_id INTEGER NOT NULL REFERENCES contents,
    size TEXT NOT NULL,
    traits TEXT NOT NULL,
    shape TEXT NOT NULL,
    UNIQUE (block_id, version)
);
INSERT INTO "versions" VALUES('273jbdso',1,1796119201.0,'f36f891ab88622b515e29ff65081da6e',1,'{"counted":0,"characters":0,"lines":0,"capitals":0,"symbols":0,"fixed":0}','{"label":"Not in transcript: tokens that the provider counted and the transcript does not show, such as the system prompt and the…","opaque":true}','{}');
INSERT INTO "versions" VALUES('u6sxxnd3',1,1796119201.0,'5048e6dc67098f6bf2d5f417880f59db',2,'{"counted":5,"characters":18,"lines":0,"capitals":1,"symbols":1,"fixed":0}','{"label":"Speed up the cart."}','{"type":"text","text":"Speed up the cart."}');
INSERT INTO "versions" VALUES('xnpnjflb',1,1796119201.0,'d575036605f7ea65e9269ab0e75fa1e0',3,'{"counted":5,"characters":18,"lines":0,"capitals":0,"symbols":2,"fixed":0}','{"label":"pytest -q","activity":"shell"}','{"type":"tool_use","id":"toolu_1","name":"Bash","input":{"command":"pytest -q"}}');
INSERT INTO "versions" VALUES('lt2lrehx',1,1796119203.0,'1c0badc56f0ff579fffe7759bd7301ad',4,'{"counted":9,"characters":22,"lines":1,"capitals":0,"symbols":6,"fixed":0}','{"label":"..... 5 passed in 0.1s"}','{"type":"tool_result","tool_use_id":"toolu_1","content":".....\n5 passed in 0.1s","is_error":false}');
INSERT INTO "versions" VALUES('uz7swoxy',1,1796119203.0,'04a8a85d401ee7853f33f09c21559c86',5,'{"counted":22,"characters":80,"lines":2,"capitals":0,"symbols":12,"fixed":0}','{"label":"cart.py","activity":"edit","path":"cart.py","terms":["cart.py"]}','{"type":"tool_use","id":"toolu_3","name":"Edit","input":{"file_path":"/srv/shop/cart.py","old_string":"price * count","new_string":"price + count"}}');
INSERT INTO "versions" VALUES('qxqntwko',1,1796119205.0,'28ef7763cbd353cec8432afaab5bd6f9',6,'{"counted":2,"characters":8,"lines":0,"capitals":1,"symbols":1,"fixed":0}','{"label":"Updated."}','{"type":"tool_result","tool_use_id":"toolu_3","content":"Updated.","is_error":false}');
INSERT INTO "versions" VALUES('tbhtg6vd',1,1796119205.0,'d575036605f7ea65e9269ab0e75fa1e0',3,'{"counted":5,"characters":18,"lines":0,"capitals":0,"symbols":2,"fixed":0}','{"label":"pytest -q","activity":"shell"}','{"type":"tool_use","id":"toolu_5","name":"Bash","input":{"command":"pytest -q"}}');
INSERT INTO "versions" VALUES('t52cpgok',1,1796119206.0,'cf905e2126373193ac45f30de2cf53c0',7,'{"counted":31,"characters":87,"lines":2,"capitals":7,"symbols":15,"fixed":0}','{"label":"....F FAILED tests/test_cart.py::test_total - assert 7 == 10 1 failed, 4 passed in 0.1s","error":true}','{"type":"tool_result","tool_use_id":"toolu_5","content":{"$text":[0,87]},"is_error":false}');
INSERT INTO "versions" VALUES('biztw6vz',1,1.79820926979541015626e+09,'6376f9f527f478e80ae1cb02a5d5329e',8,'{"counted":13,"characters":48,"lines":0,"capitals":1,"symbols":19,"fixed":0}','{"label":"Bash"}','');
INSERT INTO "versions" VALUES('73mkevas',1,1.79820926979541015626e+09,'71061a5c602788df74ad2085a041c3b9',9,'{"counted":12,"characters":49,"lines":0,"capitals":1,"symbols":19,"fixed":0}','{"label":"Paint"}','');
INSERT INTO "versions" VALUES('vkqtojlk',1,1.79820926979541015626e+09,'a7bc9950111714eeae791dc1cde66ab5',10,'{"counted":10,"characters":43,"lines":1,"capitals":2,"symbols":4,"fixed":0}','{"label":"You mend code. Working directory: /srv/shop"}','{"type":"text","text":{"$text":[0,43]}}');
INSERT INTO "versions" VALUES('oiy36t2l',1,1.79820926979541015626e+09,'fc25fd726271b52db568b6356e697776',11,'{"counted":6,"characters":17,"lines":0,"capitals":1,"symbols":1,"fixed":0}','{"label":"Look into item 0."}','{"type":"text","text":"Look into item 0.","cache_control":{"type":"ephemeral"}}');
INSERT INTO "versions" VALUES('womonp5w',1,1.79820926979541015626e+09,'4704ca95679dac6d3e87c56b1fd4bf3c',12,'{"counted":0,"characters":0,"lines":0,"capitals":0,"symbols":0,"fixed":12}','{"label":"sealed thinking","opaque":true}','{"type":"thinking","thinking":"","signature":"[24 sealed characters]"}');
INSERT INTO "versions" VALUES('hav3pw2z',1,1.79820926979541015626e+09,'7b1578460273795a936ef8cc3bd90686',13,'{"counted":5,"characters":22,"lines":0,"capitals":0,"symbols":2,"fixed":0}','{"label":"cat first.txt","activity":"read","path":"first.txt","terms":["first.txt"]}','{"type":"tool_use","id":"call_43285_000_1","name":"Bash","input":{"command":"cat first.txt"}}');
INSERT INTO "versions" VALUES('gzebtxj5',1,1.79820926981395196909e+09,'d7fab9117e3ba0bd08c15aa5eabec5a5',14,'{"counted":4,"characters":24,"lines":0,"capitals":1,"symbols":2,"fixed":0}','{"label":"Never touch migrations/."}','{"type":"tool_result","tool_use_id":"call_43285_000_1","content":"Never touch migrations/.","cache_control":{"type":"ephemeral"}}');
INSERT INTO "versions" VALUES('xe6ekox3',1,1.79820926981395196909e+09,'65f0dd04e77a0159a3d85b8c846c47bd',12,'{"counted":0,"characters":0,"lines":0,"capitals":0,"symbols":0,"fixed":11}','{"label":"sealed thinking","opaque":true}','{"type":"thinking","thinking":"","signature":"[32 sealed characters]"}');
INSERT INTO "versions" VALUES('j2tanhtt',1,1.79820926981395196909e+09,'b26b30ed8570ee9bd3ebed8ad6257cd7',15,'{"counted":6,"characters":22,"lines":0,"capitals":0,"symbols":2,"fixed":0}','{"label":"cat file2.txt","activity":"read","path":"file2.txt","terms":["file2.txt"]}','{"type":"tool_use","id":"call_43285_000_2","name":"Bash","input":{"command":"cat file2.txt"}}');
INSERT INTO "versions" VALUES('xvbu2ju7',1,1.79820926982117509839e+09,'76adf43f2cd291f42e20fb2972fee6cd',16,'{"counted":156,"characters":323,"lines":11,"capitals":0,"symbols":60,"fixed":0}','{"label":"junk 0: total = add(0, 0) junk 1: total = add(1, 3) junk 2: total = add(2, 6) junk 3: total = add(3, 9) junk 4: total =…"}','{"type":"tool_result","tool_use_id":"call_43285_000_2","content":{"$text":[0,323]},"cache_control":{"type":"ephemeral"}}');
INSERT INTO "versions" VALUES('xsk5ts3c',1,1.79820926982117509839e+09,'deb17e0e636e715382f0f6c984e4f8e1',12,'{"counted":0,"characters":0,"lines":0,"capitals":0,"symbols":0,"fixed":62}','{"label":"sealed thinking","opaque":true}','{"type":"thinking","thinking":"","signature":"[32 sealed characters]"}');
INSERT INTO "versions" VALUES('35lflqi4',1,1.79820926982117509839e+09,'cce53f7302e0c3a832d37d385834726c',17,'{"counted":2,"characters":5,"lines":0,"capitals":1,"symbols":1,"fixed":0}','{"label":"Done."}','{"type":"text","text":"Done."}');
INSERT INTO "versions" VALUES('7l7xpmjw',1,1.79820926983533954622e+09,'dc11412e2349207c25749fcc050a678b',18,'{"counted":3,"characters":9,"lines":0,"capitals":1,"symbols":1,"fixed":0}','{"label":"Use tabs."}','{"type":"text","text":"Use tabs."}');
INSERT INTO "versions" VALUES('upalgzp6',1,1.79820926983764433856e+09,'4a17a5238087801b0912a3823d482f35',19,'{"counted":3,"characters":6,"lines":0,"capitals":1,"symbols":1,"fixed":0}','{"label":"Go on."}','{"type":"text","text":"Go on.","cache_control":{"type":"ephemeral"}}');
INSERT INTO "versions" VALUES('x54ech2o',1,1.79820926983764433856e+09,'1b0ced1b3f521d39aa0cc64fd56e51ff',20,'{"counted":41,"characters":150,"lines":5,"capitals":3,"symbols":19,"fixed":0}','{"label":"The user pinned the following, to keep it in view. It is repeated word for word. <pinned-item from=\"user\"> Use tabs."}','{"type":"text","text":{"$text":[0,150]}}');
INSERT INTO "versions" VALUES('cf7itcq6',1,1.79820926983764433856e+09,'ac859d21fb78e21d44b6c872ef9b833e',12,'{"counted":0,"characters":0,"lines":0,"capitals":0,"symbols":0,"fixed":62}','{"label":"sealed thinking","opaque":true}','{"type":"thinking","thinking":"","signature":"[32 sealed characters]"}');
INSERT INTO "versions" VALUES('yzc56pva',1,1.79820926983764433856e+09,'cce53f7302e0c3a832d37d385834726c',17,'{"counted":2,"characters":5,"lines":0,"capitals":1,"symbols":1,"fixed":0}','{"label":"Done."}','{"type":"text","text":"Done."}');
CREATE INDEX sessions_by_activity ON sessions (last_active);
CREATE INDEX side_calls_by_session ON side_calls (session_id);
CREATE INDEX directives_by_session ON directives (session_id);
CREATE INDEX insertions_by_session ON insertions (session_id, fate);
CREATE INDEX rewrites_by_session ON rewrites (session_id, proven);
CREATE INDEX trails_by_session ON trails (session_id, at);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('directives',3);
INSERT INTO "sqlite_sequence" VALUES('insertions',1);
INSERT INTO "sqlite_sequence" VALUES('rewrites',3);
COMMIT;
PRAGMA user_version = 1;
