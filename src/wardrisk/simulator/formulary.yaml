# Drugs by class, commonest first, each with a usual dose and route.
# Model-labelled: a language model wrote this and no clinician has checked it, so it is not for clinical use.
#   share  the chance that any patient is ordered one, whatever their conditions
#   days   the median length of a course, which has a row for each day. Without it, the class has a row for each order
#   cdiff  added to the log hazard from the day after the first dose to the end of the stay
#   ulcer  added to the log hazard while the drug is given
cephalosporin: {share: 0.06, days: 5, cdiff: 0.6, drugs: [ceftriaxone 1 g IV, cefepime 1 g IV, ceftazidime 1 g IV, cefuroxime 500 mg PO, cefoxitin 1 g IV, cefdinir 300 mg PO, cefpodoxime 200 mg PO, cefotaxime 1 g IV, ceftaroline 600 mg IV]}
surgical prophylaxis: {days: 1, cdiff: 0.15, drugs: [cefazolin 1 g IV, cephalexin 500 mg PO, cefotetan 1 g IV]}
fluoroquinolone: {share: 0.04, days: 5, cdiff: 0.6, drugs: [levofloxacin 500 mg IV, ciprofloxacin 500 mg PO, moxifloxacin 400 mg PO]}
broad penicillin: {share: 0.03, days: 5, cdiff: 0.5, drugs: [piperacillin-tazobactam 4.5 g IV, ampicillin-sulbactam 3 g IV, amoxicillin-clavulanate 500 mg PO]}
penicillin: {share: 0.02, days: 4, cdiff: 0.2, drugs: [ampicillin 1 g IV, amoxicillin 500 mg PO, nafcillin 1 g IV, oxacillin 1 g IV, dicloxacillin 250 mg PO]}
carbapenem: {share: 0.01, days: 7, cdiff: 0.7, drugs: [meropenem 1 g IV, ertapenem 1 g IV, imipenem-cilastatin 500 mg IV]}
lincosamide: {share: 0.015, days: 5, cdiff: 0.9, drugs: [clindamycin 600 mg IV]}
macrolide: {share: 0.015, days: 3, cdiff: 0.1, drugs: [azithromycin 500 mg PO, erythromycin 250 mg PO, clarithromycin 500 mg PO]}
gram-positive cover: {share: 0.02, days: 4, drugs: [vancomycin 1 g IV, linezolid 600 mg IV, daptomycin 500 mg IV]}
other antibiotic: {share: 0.06, days: 5, drugs: [metronidazole 500 mg IV, doxycycline 100 mg PO, sulfamethoxazole-trimethoprim 800 mg PO, gentamicin 80 mg IV, nitrofurantoin 100 mg PO, aztreonam 1 g IV, tobramycin 80 mg IV, amikacin 500 mg IV, minocycline 100 mg PO, rifampin 300 mg PO, tigecycline 50 mg IV]}
enteral vancomycin: {days: 3, drugs: [vancomycin 125 mg PO]}
antifungal: {share: 0.025, days: 7, drugs: [fluconazole 200 mg PO, nystatin 500000 unit PO, micafungin 100 mg IV, voriconazole 200 mg PO, caspofungin 50 mg IV, posaconazole 300 mg PO, amphotericin b 50 mg IV]}
antiviral: {share: 0.025, days: 7, drugs: [acyclovir 400 mg PO, valacyclovir 500 mg PO, oseltamivir 75 mg PO, valganciclovir 450 mg PO, ganciclovir 250 mg IV]}
antiretroviral: {drugs: [tenofovir 300 mg PO, emtricitabine 200 mg PO, ritonavir 100 mg PO, dolutegravir 50 mg PO, darunavir 800 mg PO, lamivudine 150 mg PO, raltegravir 400 mg PO, abacavir 300 mg PO, efavirenz 600 mg PO]}
proton pump inhibitor: {share: 0.22, days: 30, cdiff: 0.3, drugs: [pantoprazole 40 mg PO, omeprazole 20 mg PO, esomeprazole 40 mg IV, lansoprazole 30 mg PO, rabeprazole 20 mg PO]}
antacid: {share: 0.25, drugs: [famotidine 20 mg PO, calcium carbonate 500 mg PO, simethicone 80 mg PO, sucralfate 1 g PO, aluminum hydroxide 600 mg PO, cimetidine 400 mg PO]}
corticosteroid: {share: 0.05, days: 5, cdiff: 0.2, ulcer: 0.15, drugs: [prednisone 20 mg PO, methylprednisolone 40 mg IV, dexamethasone 4 mg IV, hydrocortisone 50 mg IV, prednisolone 20 mg PO]}
immunosuppressant: {days: 90, cdiff: 0.3, drugs: [tacrolimus 1 mg PO, mycophenolate 500 mg PO, cyclosporine 100 mg PO, azathioprine 50 mg PO, sirolimus 1 mg PO, everolimus 0.5 mg PO]}
antirheumatic: {drugs: [hydroxychloroquine 200 mg PO, methotrexate 10 mg PO, sulfasalazine 500 mg PO, leflunomide 20 mg PO]}
bowel anti-inflammatory: {drugs: [mesalamine 800 mg PO, budesonide 3 mg PO, infliximab 300 mg IV, mercaptopurine 50 mg PO]}
chemotherapy: {days: 3, cdiff: 0.4, drugs: [cyclophosphamide 1 g IV, cisplatin 50 mg IV, fluorouracil 500 mg IV, doxorubicin 50 mg IV, cytarabine 200 mg IV, etoposide 100 mg IV, carboplatin 300 mg IV, paclitaxel 150 mg IV, vincristine 1 mg IV, rituximab 500 mg IV, irinotecan 200 mg IV, gemcitabine 1 g IV, docetaxel 80 mg IV, oxaliplatin 100 mg IV, capecitabine 500 mg PO, ifosfamide 2 g IV]}
cancer support: {drugs: [filgrastim 300 mcg SC, megestrol 400 mg PO, leucovorin 50 mg IV, anastrozole 1 mg PO, dronabinol 5 mg PO, letrozole 2.5 mg PO, mesna 400 mg IV]}
analgesic: {share: 0.7, drugs: [acetaminophen 650 mg PO]}
nsaid: {share: 0.15, drugs: [ibuprofen 400 mg PO, ketorolac 30 mg IV, naproxen 500 mg PO, celecoxib 200 mg PO, meloxicam 15 mg PO, diclofenac 50 mg PO, indomethacin 50 mg PO]}
oral opioid: {share: 0.3, drugs: [oxycodone 5 mg PO, hydrocodone-acetaminophen 5 mg PO, tramadol 50 mg PO, codeine 30 mg PO, methadone 10 mg PO, buprenorphine 4 mg PO, oxymorphone 10 mg PO]}
injected opioid: {share: 0.25, days: 2, drugs: [morphine 2 mg IV, hydromorphone 1 mg IV, fentanyl 50 mcg IV, meperidine 50 mg IV, nalbuphine 10 mg IV]}
sedative: {days: 3, ulcer: 0.2, drugs: [propofol 200 mg IV, midazolam 2 mg IV, dexmedetomidine 200 mcg IV, ketamine 50 mg IV, etomidate 20 mg IV]}
paralytic: {days: 1, ulcer: 0.2, drugs: [rocuronium 50 mg IV, cisatracurium 10 mg IV, succinylcholine 100 mg IV, vecuronium 10 mg IV]}
local anesthetic: {share: 0.12, drugs: [lidocaine 50 mg SC, bupivacaine 25 mg SC, ropivacaine 40 mg SC]}
benzodiazepine: {share: 0.15, drugs: [lorazepam 1 mg IV, alprazolam 0.5 mg PO, clonazepam 1 mg PO, diazepam 5 mg PO, temazepam 15 mg PO, chlordiazepoxide 25 mg PO]}
hypnotic: {share: 0.2, drugs: [melatonin 3 mg PO, zolpidem 5 mg PO, trazodone 50 mg PO, ramelteon 8 mg PO, eszopiclone 2 mg PO]}
antipsychotic: {share: 0.02, drugs: [quetiapine 50 mg PO, haloperidol 2 mg IV, olanzapine 5 mg PO, risperidone 1 mg PO, aripiprazole 10 mg PO, ziprasidone 40 mg PO, lithium 300 mg PO, clozapine 100 mg PO]}
antidepressant: {share: 0.04, drugs: [sertraline 50 mg PO, citalopram 20 mg PO, escitalopram 10 mg PO, duloxetine 30 mg PO, mirtazapine 15 mg PO, fluoxetine 20 mg PO, bupropion 150 mg PO, venlafaxine 75 mg PO, amitriptyline 25 mg PO, paroxetine 20 mg PO, buspirone 10 mg PO, nortriptyline 25 mg PO]}
anticonvulsant: {share: 0.01, drugs: [levetiracetam 500 mg PO, phenytoin 100 mg IV, divalproex 500 mg PO, lamotrigine 100 mg PO, lacosamide 100 mg IV, topiramate 50 mg PO, carbamazepine 200 mg PO, oxcarbazepine 300 mg PO, phenobarbital 60 mg PO]}
gabapentinoid: {share: 0.1, drugs: [gabapentin 300 mg PO, pregabalin 50 mg PO]}
muscle relaxant: {share: 0.06, drugs: [cyclobenzaprine 10 mg PO, baclofen 10 mg PO, methocarbamol 500 mg PO, tizanidine 4 mg PO]}
dementia drug: {drugs: [donepezil 10 mg PO, memantine 10 mg PO, rivastigmine 3 mg PO, galantamine 8 mg PO]}
antiparkinsonian: {drugs: [carbidopa-levodopa 100 mg PO, ropinirole 1 mg PO, pramipexole 0.5 mg PO, benztropine 1 mg PO, amantadine 100 mg PO]}
antiemetic: {share: 0.55, drugs: [ondansetron 4 mg IV, metoclopramide 10 mg IV, promethazine 25 mg PO, prochlorperazine 10 mg IV, meclizine 25 mg PO, granisetron 1 mg IV]}
laxative: {share: 0.55, drugs: [docusate 100 mg PO, senna 8.6 mg PO, polyethylene glycol 17 g PO, bisacodyl 10 mg PO, magnesium hydroxide 2400 mg PO, psyllium 3.4 g PO]}
antidiarrheal: {share: 0.01, drugs: [loperamide 2 mg PO, lactobacillus 100 mg PO, cholestyramine 4 g PO, diphenoxylate-atropine 2.5 mg PO]}
liver drug: {drugs: [lactulose 20 g PO, rifaximin 550 mg PO, octreotide 50 mcg IV, ursodiol 300 mg PO]}
antihistamine: {share: 0.2, drugs: [diphenhydramine 25 mg PO, hydroxyzine 25 mg PO, loratadine 10 mg PO, cetirizine 10 mg PO, fexofenadine 60 mg PO]}
heparin: {share: 0.6, days: 30, drugs: [heparin 5000 unit SC, enoxaparin 40 mg SC, fondaparinux 2.5 mg SC, dalteparin 5000 unit SC]}
anticoagulant: {drugs: [warfarin 5 mg PO, apixaban 5 mg PO, rivaroxaban 20 mg PO, dabigatran 150 mg PO, bivalirudin 250 mg IV, argatroban 50 mg IV]}
antiplatelet: {share: 0.15, drugs: [aspirin 81 mg PO, clopidogrel 75 mg PO, ticagrelor 90 mg PO, prasugrel 10 mg PO, cilostazol 100 mg PO, eptifibatide 20 mg IV]}
statin: {share: 0.04, drugs: [atorvastatin 40 mg PO, simvastatin 20 mg PO, rosuvastatin 10 mg PO, pravastatin 40 mg PO, ezetimibe 10 mg PO, fenofibrate 145 mg PO, lovastatin 20 mg PO, gemfibrozil 600 mg PO]}
beta blocker: {share: 0.04, drugs: [metoprolol 25 mg PO, carvedilol 12.5 mg PO, labetalol 20 mg IV, atenolol 50 mg PO, propranolol 20 mg PO, bisoprolol 5 mg PO, esmolol 100 mg IV, nadolol 40 mg PO]}
angiotensin blocker: {drugs: [lisinopril 10 mg PO, losartan 50 mg PO, valsartan 160 mg PO, enalapril 10 mg PO, ramipril 5 mg PO, captopril 25 mg PO, irbesartan 150 mg PO, benazepril 20 mg PO, olmesartan 20 mg PO]}
calcium blocker: {drugs: [amlodipine 5 mg PO, diltiazem 60 mg PO, nifedipine 30 mg PO, nicardipine 20 mg IV, verapamil 80 mg PO, nimodipine 60 mg PO]}
vasodilator: {share: 0.05, drugs: [hydralazine 10 mg IV, nitroglycerin 50 mg IV, isosorbide mononitrate 30 mg PO, clonidine 0.2 mg PO, isosorbide dinitrate 20 mg PO, minoxidil 5 mg PO, nitroprusside 50 mg IV]}
diuretic: {share: 0.04, drugs: [furosemide 40 mg IV, hydrochlorothiazide 25 mg PO, spironolactone 25 mg PO, bumetanide 1 mg IV, torsemide 20 mg PO, metolazone 5 mg PO, chlorthalidone 25 mg PO, acetazolamide 250 mg PO, mannitol 25 g IV]}
antiarrhythmic: {drugs: [amiodarone 200 mg PO, digoxin 250 mcg PO, sotalol 80 mg PO, adenosine 6 mg IV, flecainide 100 mg PO, dofetilide 250 mcg PO]}
vasopressor: {days: 2, ulcer: 0.3, drugs: [norepinephrine 4 mg IV, phenylephrine 10 mg IV, vasopressin 20 unit IV, epinephrine 1 mg IV, dopamine 400 mg IV, dobutamine 250 mg IV, milrinone 20 mg IV]}
insulin: {share: 0.05, drugs: [insulin lispro 4 unit SC, insulin glargine 20 unit SC, insulin aspart 4 unit SC, insulin regular 10 unit IV, insulin detemir 20 unit SC]}
oral antidiabetic: {drugs: [metformin 500 mg PO, glipizide 5 mg PO, sitagliptin 50 mg PO, glimepiride 2 mg PO, glyburide 5 mg PO, pioglitazone 30 mg PO]}
thyroid: {drugs: [levothyroxine 100 mcg PO, liothyronine 10 mcg PO]}
bronchodilator: {share: 0.08, drugs: [albuterol 2.5 mg INH, ipratropium 0.5 mg INH, tiotropium 18 mcg INH, levalbuterol 1.25 mg INH, formoterol 20 mcg INH]}
airway drug: {share: 0.08, drugs: [guaifenesin 600 mg PO, fluticasone 110 mcg INH, montelukast 10 mg PO, benzonatate 100 mg PO, acetylcysteine 600 mg INH, theophylline 200 mg PO]}
electrolyte: {share: 0.45, drugs: [potassium chloride 20 mEq PO, magnesium sulfate 2 g IV, calcium gluconate 1 g IV, magnesium oxide 400 mg PO, sodium bicarbonate 50 mEq IV, potassium phosphate 15 mmol IV, sodium phosphate 15 mmol IV]}
fluid: {share: 0.75, drugs: [sodium chloride 0.9% 500 mL IV, lactated ringers 500 mL IV, dextrose 5% 500 mL IV, sodium chloride 0.45% 500 mL IV]}
colloid: {drugs: [albumin 25 g IV]}
vitamin: {share: 0.3, drugs: [folic acid 1 mg PO, cholecalciferol 1000 unit PO, thiamine 100 mg PO, cyanocobalamin 1000 mcg PO, ascorbic acid 500 mg PO, zinc sulfate 220 mg PO, phytonadione 5 mg PO, pyridoxine 50 mg PO]}
hematinic: {drugs: [ferrous sulfate 325 mg PO, epoetin alfa 10000 unit SC, iron sucrose 200 mg IV, darbepoetin 40 mcg SC]}
renal drug: {drugs: [sevelamer 800 mg PO, calcium acetate 667 mg PO, calcitriol 0.5 mcg PO, cinacalcet 30 mg PO, midodrine 5 mg PO]}
urologic: {drugs: [tamsulosin 0.4 mg PO, finasteride 5 mg PO, oxybutynin 5 mg PO, doxazosin 4 mg PO, tolterodine 2 mg PO]}
gout drug: {drugs: [allopurinol 100 mg PO, colchicine 0.6 mg PO, febuxostat 40 mg PO]}
uterotonic: {drugs: [oxytocin 10 unit IV, misoprostol 200 mcg PO, methylergonovine 0.2 mg PO]}
nicotine: {drugs: [nicotine 14 mg TOP, varenicline 1 mg PO]}
reversal agent: {share: 0.08, drugs: [naloxone 0.4 mg IV, glucagon 1 mg SC, glycopyrrolate 0.2 mg IV, neostigmine 2 mg IV, atropine 0.5 mg IV, protamine 50 mg IV, flumazenil 0.2 mg IV]}
